"""Certificates, counterexamples and worst cases in words and tables."""

import re
from collections.abc import Sequence

import sympy

from theory._formula import Node, links, name, number, symbol, to_sympy, unparse, variables, walk
from verify._algebra import balls
from verify._findings import Cell, Evidence, Table
from verify._search.descent.examples import Huber
from verify._search.descent.parameters import product_text
from verify._search.points.simplest import Point
from verify._theories.descent.goals import SHARE, goals, orderings
from verify._theories.descent.instance import Instance
from verify._theories.descent.records import Proof, RunData, Sum
from verify._theories.descent.setting import VOCABULARY, Setting, read_formula


def _functions(setting: Setting) -> str:
    words = [word for word in ("nonnegative", "convex") if word in setting.properties]
    kind = " ".join([*words, f"`{unparse(setting.smoothness)}`-smooth"])
    return f"sequence of {kind} functions" if setting.stochastic else f"{kind} function"


def of_proof(setting: Setting, proof: Proof, *, timed: bool) -> tuple[str, list[str]]:
    outline = []
    if proof.splits_square:
        outline.append(
            f"`(a + b)**2` is the least value of `a**2/{SHARE} + b**2/(1 - {SHARE})` for "
            f"`0 < {SHARE} < 1`, which removes the roots."
        )
    for goal in dict.fromkeys(goals(setting.claim, proof.splits_square)):
        if setting.is_plain(goal):
            continue
        argument = proof.arguments[unparse(goal)]
        scaled = f"`{product_text([_tidy(argument.scale), unparse(goal)])}`"
        for horizon, summands in enumerate(argument.cases, argument.least):
            outline.append(f"For T = {horizon}, {scaled} is {_sum(summands)}.")
        if (induction := argument.induction) is None:
            continue
        if induction.potential == "0":
            outline.append(f"{scaled} is {_sum(induction.end)}.")
            continue
        potential = re.sub(r"at\((\w+), 1\)", r"\1", _tidy(induction.potential))
        note = ", where `before` sums over the steps before t" * ("before(" in potential)
        outline += [
            f"Take the potential `{potential}`{note}.",
            f"At t = {induction.start} it is {_sum(induction.base)}.",
            f"From t to t + 1 it gains {_sum(induction.step)}.",
            f"At t = T it falls short of {scaled} by {_sum(induction.end)}.",
        ]
    outline.append("Each of these terms is nonnegative for all the parameters allowed.")
    every = "every T and " if timed else ""
    return f"Holds for {every}every {_functions(setting)}, in any dimension.", outline


def _tidy(text: str) -> str:
    """The formula with its factors in the parameters collected."""

    def build(node: Node) -> sympy.Expr:
        if node.op in (*VOCABULARY, "before", "at"):
            return sympy.Symbol(unparse(node))
        parts = {f"#{i}": build(arg) for i, arg in enumerate(node.args)}
        shape = to_sympy(Node(node.op, tuple(map(name, parts)), node.value))
        return shape.xreplace({symbol(key): part for key, part in parts.items()})

    built = build(read_formula(text))
    terms = sympy.Add.make_args(built) if "(" in str(built.free_symbols) else [built]
    return str(sympy.Add(*map(sympy.factor, terms)))


def _sum(summands: Sum) -> str:
    weights: dict[str, list[str]] = {}
    for summand in summands:
        if summand.fact is None:
            fact = f" times `{summand.hypothesis}`"
        elif summand.fact == "one":
            fact = ""
        else:
            places = " and ".join(f"`{point}`" for point in summand.points)
            fact = f" times the slack in {summand.fact} at {places}"
        if summand.fact != "square":
            weights.setdefault(fact, []).append(product_text([summand.weight, *summand.factors]))
    parts = [f"`{_tidy(' + '.join(w))}`{fact}" for fact, w in weights.items()]
    parts += ["a sum of squares"] * any(summand.fact == "square" for summand in summands)
    return ", plus ".join(parts).replace("`1` times ", "") or "0"


def _mentioned(setting: Setting) -> set[str]:
    """What a reader needs to see: a claim without iterates has no use for a step size."""
    found = {*variables(setting.claim, setting.smoothness, *setting.about_f), *setting.points}
    if any(part.op == "w" for part in walk(setting.claim)):
        found |= {*variables(setting.step), "w(1)"}
    return found | ({"T"} if "t" in found else set())


def _default_names_hint(setting: Setting) -> str:
    """A claim that calls the smoothness L, or the step h, is refuted for a trivial reason."""
    bounds = [g for g in setting.given if g.args[1:] != (number(0),)]
    typed = variables(
        setting.claim, *bounds, *setting.about_f, *[setting.step] * (setting.step.op != "name")
    )
    return "".join(
        f" The claim leaves the {key} `{node.value}` free; the key '{key}' renames it."
        for key, node in (("smoothness", setting.smoothness), ("step", setting.step))
        if node.op == "name" and node.value in _mentioned(setting) and node.value not in typed
    )


def of_counterexample(
    instance: Instance, data: RunData, function: Huber | None
) -> tuple[str, dict[str, str], Evidence]:
    setting = instance.setting

    def vector(coordinates: Sequence[str]) -> str:
        return coordinates[0] if len(coordinates) == 1 else f"({', '.join(coordinates) or 0})"

    witness = {**data.parameters, "w(1)": vector(data.first)}
    witness |= {point: vector(coordinates) for point, coordinates in data.points.items()}
    witness = {key: value for key, value in witness.items() if key in _mentioned(setting)}
    broken = next(link for link in links(setting.claim) if instance.truth(link) is False)
    facts = {"broken": f"`{unparse(broken)}`"}
    for side, node in zip(
        ("left side", "right side"), broken.args * bool(orderings(broken)), strict=False
    ):
        facts[side] = balls.enclose(instance.ground(node, instance.end), {}, 64).str(
            12, radius=False
        )
    hint = _default_names_hint(setting)
    if function is not None:
        summary = f"False for `f(x) = {function}`" + (
            " at every step." if setting.stochastic else "."
        )
        return summary + hint, {"f(x)": str(function), **witness}, Evidence(facts=facts)
    rows = [
        (step, vector(sample.at), sample.f, vector(sample.grad))
        for step, samples in enumerate(data.functions, 1)
        for sample in samples
    ]
    table = Table("The exact data", ("function", "point", "value", "gradient"), rows)
    summary = f"False for a {_functions(setting)} given by its exact values and gradients."
    return summary + hint, witness, Evidence(facts=facts, tables=[table])


def of_tightness(
    setting: Setting, low: Node, high: Node, ratios: Sequence[tuple[Point, float]]
) -> list[Table]:
    if not ratios:
        return []
    names = sorted(_mentioned(setting).intersection(ratios[0][0]))
    caption = (
        f"Tightness: the greatest `{unparse(low)}` divided by `{unparse(high)}` over the class, by "
        "a performance-estimation SDP in floats. 1 means that the constant cannot be improved."
    )
    rows: list[list[Cell]] = [
        [*(str(point[key]) for key in names), round(float(ratio), 4) + 0.0]
        for point, ratio in ratios
    ]
    return [Table(caption, [*names, "worst case / bound"], rows)]

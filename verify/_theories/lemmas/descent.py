"""A claim about GD or SGD as a lemma about a sequence w and functions f and grad.

Under SGD these are f(t, x) and grad(t, x). The hypotheses cover just the steps that the claim can
see: a run that meets them goes on as one of the kind's own. No rule uses more of the gradient.
"""

from theory._formula import Node, fold, name, number, substitute, walk
from theory._formula.tree import INTEGER, VECTOR, binding, with_arguments
from verify._theories import Statement, decoded
from verify._theories.descent import records
from verify._theories.descent.setting import MEANINGS, Setting, read_formula, split_index

_UPDATE = "w(t + 1) == w(t) - h*grad(w(t))"
_LOWER = "f(Y) >= f(X) + dot(grad(X), Y - X) - L*norm(Y - X)**2/2"


def translated(stored: Statement) -> Statement:
    setting = Setting(decoded(stored, records.Statement))
    indices = [split_index(part.args[0]) for part in walk(setting.claim) if part.op == "w"]
    # The last step that is taken, among those counted from 1 and those counted from T.
    first = max((k for base, k in indices if not base), default=1) - 1
    last = max((k for base, k in indices if base), default=0) - 1

    def at_each_step(condition: Node, beyond: int) -> list[Node]:
        body = setting.with_steps_named(condition, name("t"))
        ends = [_after_the_end(beyond), *([number(first)] if first > beyond + 1 else [])]
        if "t" not in body.free:
            return [body]
        return [binding("all", name("t", INTEGER), number(1), end, body) for end in ends]

    given = [*setting.given]
    given += at_each_step(substitute(read_formula(_UPDATE), {"h": setting.step}), last)
    for condition in (*setting.about_f, *_of_the_class(setting)):
        given += at_each_step(condition, max(last, 0))
    if setting.start:
        given.append(Node("==", (read_formula("w(1)"), setting.start)))
    step = "integer, " * setting.stochastic
    return {
        "claim": _text(setting.with_steps_named(setting.claim, name("T"))),
        "given": list(map(_text, given)),
        "integer": ["T"],
        "declare": [
            "w: integer -> vector",
            f"f: {step}vector -> real",
            f"grad: {step}vector -> vector",
            *(f"{point}: vector" for point in setting.points),
        ],
    }


def _of_the_class(setting: Setting) -> list[Node]:
    """Either side of an `or` makes grad the gradient of f, and L-Lipschitz, given the rest."""

    def for_all(text: str) -> Node:
        body = read_formula(text)
        for key in sorted(body.free & {"X", "Y"}, reverse=True):
            body = binding("all", name(key, VECTOR), body)
        return substitute(body, setting.class_constants())

    meaning = {key: for_all(text) for key, text in MEANINGS.items() if key in setting.properties}
    if "convex" in meaning:
        meaning["smooth"] = Node("or", (meaning["smooth"], for_all(MEANINGS["lipschitz"])))
        meaning.pop("lipschitz", None)
    elif "lipschitz" in meaning:
        meaning["lipschitz"] = Node("or", (meaning["lipschitz"], for_all(_LOWER)))
    return list(meaning.values())


def _after_the_end(steps: int) -> Node:
    return Node("+" if steps > 0 else "-", (name("T"), number(abs(steps)))) if steps else name("T")


def _text(formula: Node) -> str:
    """With the step as the first argument of f and grad."""

    def turned(part: Node, args: tuple[Node, ...]) -> Node:
        return with_arguments(part, args[::-1] if part.op in ("f", "grad") else args)

    return fold(formula, turned).text

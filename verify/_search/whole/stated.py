"""What the search takes from the way in which a statement is typed, and from its hints."""

from collections.abc import Iterator, Mapping, Sequence

from theory._errors import InputError
from theory._formula import Node, name, number, walk
from theory._formula.declarations import Declarations
from theory._formula.definitions import head_names
from theory._formula.explicit import explicit
from theory._formula.parser import Declared
from theory._formula.sorts import has_sort, is_vector
from theory._formula.tree import INTEGER, OUTCOME, bound_variable, substitute
from verify._logic.normal import polynomial
from verify._logic.sequents import function_of
from verify._logic.statements import Meaning
from verify._search.whole.claims import for_all
from verify._search.whole.combining import square_fact
from verify._search.whole.contexts import Context
from verify._search.whole.drafts import Fact


def learn_squares(context: Context, formulas: Sequence[Node]) -> None:
    """A square that the author wrote is not negative. Multiplied out, it is hard to find again."""
    found = {pair: None for formula in formulas for pair in _squares(formula, ())}
    typed = context.search.memo.setdefault("typed vectors", [])
    for base, around in found:
        if not base.free <= context.search.scope.keys() | {str(v.value) for v in around}:
            continue
        if any(variable.sort not in (INTEGER, OUTCOME) for variable in around):
            continue
        if len(around) == 1:
            context.search.memo.setdefault("typed terms", []).append(function_of([*around], base))
        if len(polynomial(base).parts) < 2 or not (around or is_vector(base)):
            continue
        if not around:
            typed.append(polynomial(base))

        def conclude(inner: Context, fixed: Mapping[str, Node], base: Node = base) -> Fact:
            return square_fact(inner, polynomial(substitute(base, fixed)))

        context.learn(for_all(context, around, conclude), generation=1)


def _squares(node: Node, around: tuple[Node, ...]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each base, with the indices that it depends on."""
    if node.op == "**" and node.args[1] == number(2):
        base = node.args[0].args[0] if node.args[0].op in ("norm", "Abs") else node.args[0]
        yield base, tuple(variable for variable in around if variable.value in base.free)
    for place, arg in enumerate(node.args):
        if node.index and place == len(node.args) - 1:
            others = (variable for variable in around if variable.value != node.index)
            yield from _squares(arg, (*others, bound_variable(node)))
        else:
            yield from _squares(arg, around)


def hinted_values(
    hints: Mapping[str, str], lemma: Meaning, claim: Meaning, declared: Declarations
) -> tuple[dict[str, Node], list[Node]]:
    """Values for the lemma's names, and those for its indices. They may use the claim's indices."""
    indices = {
        part.index: Declared((), part.args[0].sort)
        for part in walk(claim.claim)
        if part.index and part.args[0].sort != OUTCOME
    }
    values, others = {}, []
    for head, text in hints.items():
        key, *parameters = head_names(head)
        kind = lemma.scope.get(key, Declared((), ""))
        sorts = [sort for sort in kind.parameters if sort != OUTCOME]
        if len(parameters) != len(sorts):
            raise InputError(f"in `at`, {key} takes {len(sorts)} arguments, not {len(parameters)}")
        own = {p: Declared((), sort) for p, sort in zip(parameters, sorts, strict=True)}
        value = explicit(text, {**indices, **declared, **own})
        if key not in lemma.scope:
            others.append(value)
            continue
        if value.is_condition or not has_sort(value, kind.sort):
            raise InputError(f"in `at`, `{text}` is not of the type of {key}")
        variables = [name(p, entry.sort) for p, entry in own.items()]
        if OUTCOME in kind.parameters:
            outcomes = (
                p
                for p in walk(value)
                if (p.op, p.sort) == ("name", OUTCOME) and p.value in value.free
            )
            variables.append(next(outcomes, name("#outcome", OUTCOME)))
        values[key] = function_of(variables, value)
    return values, others

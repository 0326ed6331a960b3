"""Signs of polynomials, and the proofs that take no more than adding up facts."""

from theory._formula import Node
from verify._logic.normal import FALSE, compared, polynomial
from verify._logic.polynomials import ONE, Monomial, Polynomial, of_atom
from verify._search.whole.combining import Product, combination, follows, is_usable
from verify._search.whole.contexts import GLANCE, Context, Effort
from verify._search.whole.drafts import Draft, Fact
from verify._search.whole.rewriting import current_facts
from verify._search.whole.terms import factors, monomial_quotient

_MOST_PRODUCTS = 400


def sign(
    context: Context, value: Polynomial, effort: Effort = GLANCE
) -> tuple[int, Product] | None:
    """1 or -1, and a product that is a positive multiple of the value times that."""
    if (number := value.rational) is not None:
        return (1 if number > 0 else -1, Product()) if number else None
    value, flip = value * (1 / value.signed_content), 1 if value.signed_content > 0 else -1
    key = "sign", value
    found = context.recall(key)
    if not (found and found[1].relation == ">") and context.memo.get((key, effort)) != context.size:
        context.memo[key, effort] = context.size
        if better := _sign(context, value, effort):
            found = context.memo[key] = better
    return found and (found[0] * flip, found[1])


def _sign(context: Context, value: Polynomial, effort: Effort) -> tuple[int, Product] | None:
    for attempt in dict.fromkeys([GLANCE, effort]):
        for side in (1, -1):
            if weak := context.establish(compared(value * side, ">="), attempt):
                strict = compared(value * side, ">")
                if fact := context.establish(strict, attempt):
                    return side, Product((_untightened(context, fact, value * side),))
                return side, Product((weak,))
    return None


def _untightened(context: Context, fact: Fact, value: Polynomial) -> Fact:
    """A whole number's `n > 0` is stored as `n - 1 >= 0`, which a product must see as n."""
    if fact.formula.op == ">":
        return fact
    return Positive(fact, value)


def by_adding(context: Context, goal: Node, *, with_products: bool = False) -> Draft | None:
    facts = [fact for fact in current_facts(context) if is_usable(fact.formula)]
    products = [Product((fact,)) for fact in facts]
    if proof := combination(context, goal, products):
        return proof
    if goal == FALSE:
        return None
    gap = polynomial(goal.args[0])
    extra = [
        p for monomial in gap.parts if _is_product(monomial) and (p := _signed(context, monomial))
    ]
    if with_products:
        extra += _multiples(context, gap, facts)
    return combination(context, goal, products + extra) if extra else None


def _is_product(monomial: Monomial) -> bool:
    return sum(count for _, count in monomial) > 1


def _signed(context: Context, monomial: Monomial) -> Product | None:
    """The monomial or its negative, as a product of signs and a square."""
    facts, squared = list[Fact](), ONE
    for atom, count in monomial:
        found = sign(context, of_atom(atom))
        if found and (count % 2 or found[1].relation == ">"):
            facts += found[1].facts * count
        elif count % 2:
            return None
        else:
            squared = squared * of_atom(atom) ** (count // 2)
    return Product(tuple(facts), squared=squared)


def _multiples(context: Context, gap: Polynomial, facts: list[Fact]) -> list[Product]:
    """Each fact times a monomial that makes one of its terms a term of the goal; and so on, once."""
    found: dict[tuple[Fact, Monomial], Product | None] = {}
    wanted, seen = list(gap.parts), set(gap.parts)
    for _ in range(2):
        for target in wanted:
            for fact in facts:
                for monomial in fact.gap.parts if len(fact.gap.parts) > 1 else ():
                    scale = monomial_quotient(target, monomial) if monomial else None
                    if scale and (fact, scale) not in found and len(found) < _MOST_PRODUCTS:
                        found[fact, scale] = _scaled(context, fact, scale)
        wanted = [m for p in found.values() if p for m in p.value.parts if m not in seen]
        wanted = list(dict.fromkeys(wanted))
        seen.update(wanted)
    signs = (_signed(context, m) for m in seen if _is_product(m))
    return [product for product in (*found.values(), *signs) if product]


def _scaled(context: Context, fact: Fact, scale: Monomial) -> Product | None:
    if fact.formula.op == "==":
        return Product((fact,), weight=Polynomial({scale: ONE.parts[()]}))
    signed = _signed(context, scale)
    return signed and signed.by(fact)


def by_factors(context: Context, goal: Node, effort: Effort = GLANCE) -> Draft | None:
    """The goal's polynomial is a product of factors whose signs are known."""
    scale, found = factors(polynomial(goal.args[0]))
    if sum(count for _, count in found) < 2:
        return None
    side, facts, squared = 1 if scale > 0 else -1, list[Fact](), ONE
    for base, count in found:
        if count % 2 == 0 and goal.op == ">=":
            squared = squared * base ** (count // 2)
        elif known := sign(context, base, effort):
            side, facts = side * known[0] ** count, [*facts, *known[1].facts * count]
        else:
            return None
    product = Product(tuple(facts), squared=squared)
    if side < 0 or (goal.op == ">" and product.relation != ">"):
        return None
    return follows(context, goal, [product])

"""Every entry of the table, against every back end and against itself."""

import itertools
import operator
from fractions import Fraction
from functools import cache
from xml.etree import ElementTree

import mpmath as mp
import numpy as np
import pytest
from flint import arb, ctx

from theory._formula import Node, name, number, parse_tree, to_sympy, unparse, variables
from theory._formula.derivative import derivative
from theory._functions import ALIASES, AXIOMS, FUNCTIONS
from theory._functions.table import ENTRIES
from verify._algebra import balls, enclosures
from verify._algebra.reading import read
from verify._algebra.series import GROWING, SHRINKING, UNIT, Expander
from verify._algebra.signs import Context
from verify._algebra.templates import template
from verify._algebra.terms import ONE, constant
from verify._report.mathml import typeset

DIGITS = 40
ORDINARY = [-7.25, -2.5, -1.375, -0.75, -0.3125, 0.125, 0.5625, 0.875, 1.25, 1.875, 3.5, 11.75]
TINY = [sign * size for sign in (1, -1) for size in (2.0**-30, 2.0**-60)]
HUGE = [sign * size for sign in (1, -1) for size in (25.5, 150.25, 2.0**40 + 0.5)]
# Each domain ends at a whole number, if at a rational one.
BOUNDARY = [edge + gap for edge in (-2, -1, 0, 1, 2) for gap in (-(2.0**-20), 0, 2.0**-20)]
POINTS = ORDINARY + TINY + HUGE + BOUNDARY
PAIRED = [-3, -1.25, -1, 0, 0.375, 1, 2, 5, 7.75]

OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "**": operator.pow, "neg": operator.neg,
    "Max": max, "Min": min, "Abs": abs, "not": operator.not_, "pi": lambda: +mp.pi,
    "and": lambda *parts: all(parts), "or": lambda *parts: any(parts), "true": lambda: True,
}  # fmt: skip


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(DIGITS), ctx.workprec(500):
        yield


def each(wanted=lambda function: True):
    chosen = [function for function in ENTRIES if wanted(function)]
    return pytest.mark.parametrize("f", chosen, ids=[function.name for function in chosen])


def value(formula, **point):
    """The tests' own evaluator. It raises ArithmeticError where the formula is undefined."""
    node = parse_tree(formula) if isinstance(formula, str) else formula
    if isinstance(node.value, Fraction):
        return mp.mpmathify(node.value)
    if node.op == "name":
        return mp.mpmathify(point[node.value])
    if node.op == "Piecewise":
        for branch, when in zip(node.args[::2], node.args[1::2], strict=True):
            if value(when, **point):
                return value(branch, **point)
        raise ArithmeticError
    args = [value(arg, **point) for arg in node.args]
    return at(FUNCTIONS[node.op], *args) if node.op in FUNCTIONS else OPERATORS[node.op](*args)


def named(f, args):
    return dict(zip(f.parameters, args, strict=True))


def meets(conditions, f, args):
    return all(value(text, **named(f, args)) for text in conditions)


def at(f, *args):
    if not meets(f.domain, f, args):
        raise ArithmeticError
    if f.mpmath:
        return f.mpmath(*map(mp.mpmathify, args))
    return value(f.definition, **named(f, args))


def grid(f, points=POINTS):
    count = len(f.parameters)
    return list(itertools.product(points if count == 1 else PAIRED, repeat=count))


def inside(f, points=POINTS):
    found = [args for args in grid(f, points) if meets(f.domain, f, args)]
    assert found
    return found


@cache
def reference(function_name):
    """Arb's value at each point of the domain: the form that verdicts trust."""
    f = FUNCTIONS[function_name]
    found = {args: ball(f, *map(Fraction, args)) for args in inside(f)}
    assert all(enclosure.is_finite() for enclosure in found.values())
    return {args: middle(enclosure) for args, enclosure in found.items()}


def called(f):
    return Node(f.name, tuple(map(name, f.parameters)))


def ball(f, *args):
    return balls.enclose(called(f), named(f, args), 300)


def middle(enclosure):
    mantissa, exponent = enclosure.mid().man_exp()
    return mp.ldexp(int(mantissa), int(exponent))


def close(found, expected, digits=DIGITS - 15, floor=0):
    return abs(found - expected) <= mp.mpf(10) ** -digits * (abs(expected) + floor)


def is_primitive(f):
    return not f.definition


def test_names_are_used_once():
    assert len(FUNCTIONS) == len(ENTRIES) and not ALIASES.keys() & FUNCTIONS.keys()
    assert len(ALIASES) == sum(len(f.aliases) for f in ENTRIES)
    assert len(AXIOMS) == sum(len(f.axioms) for f in ENTRIES)


@each()
def test_the_entry_has_the_shape_that_the_algebra_expects(f):
    assert f.smooth is None or f.derivative
    assert not f.derivative or f.parameters == ("x",)
    if f.definition:
        assert variables(parse_tree(f.definition)) == tuple(sorted(f.parameters))
        unread = (f.is_whole, f.bounds, f.trend, f.values, f.reflection, f.after, f.shift, f.near)
        assert not any((*unread, f.far, f.arb_series))
        return
    assert f.parameters == ("x",) and f.arb and f.numpy and f.mpmath and f.sympy
    assert all(parse_tree(text).op in ("<", "<=", ">", ">=", "!=") for text in f.smooth_where)
    assert all(is_primitive(FUNCTIONS[inner]) for inner in f.after)
    assert all(str(template(place)) == place for place in f.near)
    for bound in map(parse_tree, f.bounds):
        assert bound.args[0] == name("y") and template(unparse(bound.args[1])).rational is not None


# The back ends


@each()
def test_mpmath_agrees_with_arb(f):
    for args, expected in reference(f.name).items():
        with mp.workdps(DIGITS + 20):  # a definition may cancel
            found = at(f, *args)
        assert close(found, expected, floor=0 if f.mpmath else 1e-30), args


@each(lambda f: f.definition)
def test_the_definition_agrees_with_arb_and_has_the_same_domain(f):
    for args in grid(f):
        point = named(f, map(Fraction, args))
        defined = balls.enclose(parse_tree(f.definition), point, 300)
        assert defined.is_finite() == meets(f.domain, f, args), args
        if defined.is_finite():
            assert close(middle(defined), reference(f.name)[args], floor=1e-40), args


@each(lambda f: f.numpy)
def test_numpy_agrees_with_arb(f):
    expected = reference(f.name)
    with np.errstate(all="ignore"):
        found = f.numpy(*np.array(list(expected), dtype=float).T)
    np.testing.assert_allclose(found, list(map(float, expected.values())), rtol=1e-9, atol=1e-300)


@each(lambda f: f.torch)
def test_torch_agrees_with_arb_and_its_gradient_with_the_derivative(f):
    torch = pytest.importorskip("torch")
    expected = reference(f.name)
    found = f.torch(*torch.tensor(list(expected), dtype=torch.float64).T)
    np.testing.assert_allclose(found, list(map(float, expected.values())), rtol=1e-9, atol=1e-300)
    if has_derivative(f):
        x = torch.tensor(inside(f, ORDINARY), dtype=torch.float64, requires_grad=True)
        (slopes,) = torch.autograd.grad(f.torch(x).sum(), x)
        wanted = [float(value(derivative(called(f), "x"), x=point)) for [point] in x.tolist()]
        np.testing.assert_allclose(slopes.ravel(), wanted, rtol=1e-8, atol=1e-15)


@each()
def test_sympy_agrees_with_arb(f):
    whole = [args for args in inside(f, BOUNDARY) if all(arg % 1 == 0 for arg in args)]
    for args in inside(f, ORDINARY)[:: 3 * len(f.parameters)] + whole[:6]:
        expression = to_sympy(Node(f.name, tuple(number(Fraction(arg)) for arg in args)))
        assert close(mp.mpf(expression.evalf(30)), reference(f.name)[args], floor=1e-9), args


# What verdicts rely on


@each()
def test_arb_is_finite_only_within_the_domain(f):
    for args in grid(f):
        if not meets(f.domain, f, args):
            assert not ball(f, *map(Fraction, args)).is_finite(), args
            assert not ball(f, *(arb(arg, 2.0**-10) for arg in args)).is_finite(), args
    assert not (f.arb and f.domain and f.arb(arb.nan()).is_finite())


@each(lambda f: f.arb)
def test_a_wide_ball_holds_every_value_or_is_not_finite(f):
    exact = {x: f.arb(arb(x)) for (x,) in inside(f)}
    ends = sorted(POINTS)
    for low, high in [*itertools.pairwise(ends), *zip(ends, ends[5:], strict=False)]:
        wide = f.arb(arb(low).union(arb(high)))
        if wide.is_finite():
            for x in (x for x in ends if low <= x <= high):
                assert x in exact and wide.overlaps(exact[x]), (low, x, high)


@each(lambda f: f.exact)
def test_exact_values(f):
    known = {args: f.exact(*map(Fraction, args)) for args in grid(f, [*POINTS, 6, 21])}
    known = {args: found for args, found in known.items() if found is not None}
    assert known
    for args, found in known.items():
        assert close(at(f, *args), mp.mpmathify(found)), args


def has_derivative(f):
    """The last of an endless family of derivatives has none."""
    return f.derivative or f.definition


@each(has_derivative)
def test_the_derivative_is_the_slope_from_both_sides_wherever_it_is_defined(f):
    step, checked = Fraction(1, 2**100), 0
    for index, parameter in enumerate(f.parameters):
        slope = derivative(called(f), parameter)
        for args in grid(f, ORDINARY + BOUNDARY):
            exact = [Fraction(arg) for arg in args]
            found = balls.enclose(slope, named(f, exact), 300)
            if not found.is_finite():
                assert len(args) > 1 or args[0] not in ORDINARY or not meets(f.domain, f, args)
                continue
            checked += 1
            for gap in (step, -step):
                moved = [arg + gap * (place == index) for place, arg in enumerate(exact)]
                with ctx.workprec(300):
                    quotient = (ball(f, *moved) - ball(f, *exact)) / float(gap)
                assert quotient.is_finite() and close(middle(quotient), middle(found), 20, 1), args
    assert checked


@each(is_primitive)
def test_a_primitive_is_continuous_or_whole(f):
    for (x,), y in reference(f.name).items():
        if f.is_whole:
            assert y == int(y)
        elif x in BOUNDARY:
            beside = [ball(f, Fraction(x) + Fraction(side, 2**100)) for side in (1, -1)]
            assert all(close(middle(near), y, 10, 1) for near in beside if near.is_finite()), x


@each(lambda f: f.bounds)
def test_bounds(f):
    for text, (x,) in itertools.product(f.bounds, inside(f)):
        if abs(x) < 20 or parse_tree(text).args[1] == number(0):  # erfc is within 1e-300 of 2
            assert balls.holds(parse_tree(text), {"y": Node(f.name, (number(Fraction(x)),))}), x


@each(lambda f: f.trend)
def test_trend(f):
    with ctx.workprec(2000):
        values = [f.arb(arb(x)) for (x,) in sorted(inside(f)) if abs(x) < 30]
        assert f.trend in (1, -1)
        assert all((b - a) * f.trend > 0 for a, b in itertools.pairwise(values))


@each(lambda f: f.values)
def test_values(f):
    for place, expected in f.values.items():
        assert close(at(f, value(place)), value(expected), floor=1), place


def identities(f):
    """Each as the argument of f, the formula for f there, and what else must be defined."""
    own = f"{f.name}(x)"
    if f.reflection:
        yield "-x", f.reflection, "0"
    for inner, result in f.after.items():
        yield f"{inner}(x)", result, "0"
    if f.shift:
        yield f"x + {f.shift.step}", f.shift.up, own
        yield f"x - {f.shift.step}", f.shift.down, own
    for result in f.near.values():
        yield "x", result, "0"


@each(lambda f: list(identities(f)))
def test_reflection_after_shift_and_near_hold_wherever_the_function_is_defined(f):
    for argument, result, also in identities(f):
        checked = 0
        for x in ORDINARY + BOUNDARY:
            point = {"x": Fraction(x)}
            left, right, other = (
                balls.enclose(parse_tree(text), point, 300)
                for text in (f"{f.name}({argument})", result, also)
            )
            if left.is_finite() and other.is_finite():
                assert right.is_finite() and left.overlaps(right), (result, x)
                checked += close(middle(left), middle(right), floor=1)
        assert checked >= 5, result


@each(lambda f: f.far)
@pytest.mark.parametrize("terms", [0, 1, 2, 5])
def test_the_error_far_out_is_of_the_stated_order(f, terms):
    first_terms, order = f.far(terms)
    error = parse_tree(f"({f.name}(x) - ({first_terms}))/({order})")
    ratios = [abs(balls.enclose(error, {"x": Fraction(10**k)}, 800)) for k in (3, 6, 9)]
    assert all(0 < ratio < 10 * ratios[0] for ratio in ratios)
    assert ratios[-1] > ratios[0] / 10


@pytest.mark.parametrize("axiom", AXIOMS.values(), ids=AXIOMS)
def test_axioms(axiom):
    claim, given = parse_tree(axiom.claim), [parse_tree(text) for text in axiom.given]
    names = variables(claim, *given)
    places = [number(Fraction(x)) for x in (POINTS if len(names) == 1 else ORDINARY[::2])]
    places += map(parse_tree, ("pi", "-pi", "pi/2", "-pi/2", "3*pi/2"))
    checked = 0
    for values in itertools.product(places, repeat=len(names)):
        point = dict(zip(names, values, strict=True))
        truths = (balls.holds(condition, point) for condition in given)
        failing = next((truth for truth in truths if not truth), True)
        assert failing is not None, point
        if failing is False:
            continue
        checked += 1
        if claim.op == "==":
            gap = balls.enclose(Node("-", claim.args), point, 300)
            # Where a value is on the edge of a domain, only exact algebra can tell.
            assert (gap.contains(0) and gap.rad() < 1e-20) or balls.holds(claim, point), point
        else:
            assert balls.holds(claim, point), point
    assert checked >= 10


# Series


def taylor(f, x, count):
    return enclosures._coefficients(template(f"{f.name}(x)"), {"x": arb(x)}, "x", count)


def has_series(f):
    """Whether it is a primitive with four derivatives in the table."""
    for _ in range(4):
        if not is_primitive(f) or f.is_whole or not f.derivative:
            return False
        inner = parse_tree(f.derivative)
        if inner.op not in FUNCTIONS:
            break
        f = FUNCTIONS[inner.op]
    return True


@each(has_series)
def test_arb_s_series_is_the_taylor_series_and_exists_only_where_that_does(f):
    step = 2.0**-40
    for x in ORDINARY + BOUNDARY[1::3]:
        if not meets(f.smooth_where, f, [x]):
            for place in (x, arb(x, 0.25)):
                with pytest.raises((ValueError, ZeroDivisionError)):
                    taylor(f, place, 2)
            continue
        coefficients = taylor(f, x, 4)
        rest = f.arb(arb(x) + step) - sum(c * step**k for k, c in enumerate(coefficients))
        assert abs(rest) < 1e8 * step**4 * (abs(coefficients[3]) + abs(coefficients[2])), x


def approaches(f):
    """Series in a growing t: for an ordinary point, each singular one, and the far ends."""
    yield [(UNIT, constant(Fraction(3, 8))), (SHRINKING, ONE)]
    for place, side in itertools.product(f.near, (1, -1)):
        if meets(f.domain, f, [value(place) + side / 64]):
            yield [(UNIT, template(place)), (SHRINKING, constant(side))]
    if f.far:
        yield [(GROWING, ONE)]
    if f.far and f.reflection:
        yield [(GROWING, -ONE)]


def size_of(scale, t):
    total = arb(0)
    for growth, exponent in scale:
        inner = size_of(growth, t) if isinstance(growth, tuple) else t
        for _ in range(0 if isinstance(growth, tuple) else growth):
            inner = inner.log()
        total += inner * enclosures.constant_ball(exponent, ctx.prec)
    return total.exp()


def sum_of(series, t):
    """The series at t, and the size of its error."""
    known = [(scale, c) for scale, c in series if c is not None]
    total = sum(size_of(scale, t) * enclosures.constant_ball(c, ctx.prec) for scale, c in known)
    return total, size_of(series[-1][0], t) if series[-1][1] is None else 0


@each(has_series)
def test_the_kernel_s_expansions_have_the_error_that_they_state(f):
    term = template(f"{f.name}(x)")
    for start in approaches(f):
        series = Expander(Context(), "x", start, 3).expand(term)
        total, order = sum_of(series, arb(10**8))
        # An error that falls like exp(-t**2) is soon below any precision.
        near, far = (10**4, 10**8) if order > 1e-130 * abs(total) else (4, 16)
        ratios = []
        for t in (arb(near), arb(far)):
            total, order = sum_of(series, t)
            ratios.append(abs(f.arb(sum_of(start, t)[0]) - total) / order)
        assert ratios[1] < (far / near) ** 0.5 * ratios[0], (start, series)


@each()
def test_the_kernel_reads_a_call_as_a_term_of_the_same_value(f):
    for args in inside(f, ORDINARY + BOUNDARY[1::3])[:: len(f.parameters)]:
        term = read(Context(), Node(f.name, tuple(number(Fraction(arg)) for arg in args)))
        found = enclosures.constant_ball(term, 300)
        assert close(middle(found), reference(f.name)[args], floor=1e-30), args


# Text


@each()
def test_each_spelling_parses_and_the_text_comes_back(f):
    arguments = ", ".join(f.parameters)
    for spelling in (f.name, *f.aliases):
        assert parse_tree(f"{spelling}({arguments})") == called(f)
    assert unparse(called(f)) == f"{f.name}({arguments})"
    for node in map(parse_tree, filter(None, (f.definition, f.derivative, *f.domain))):
        assert parse_tree(unparse(node)) == node


@each()
def test_typesetting(f):
    root = ElementTree.fromstring(typeset(unparse(called(f))))
    shown = "".join(root.itertext()).replace("\u00a0", " ")
    if f.brackets:
        assert shown == "".join(f.parameters).join(f.brackets)
    elif f.name == "sqrt":
        assert root.find("msqrt/mi").text == "x"
    else:
        assert shown == f"{f.symbol or f.name}({','.join(f.parameters)})"

"""What to tell someone who calls a function that formulas do not have."""

import difflib
import re
from collections.abc import Collection, Sequence

from theory._formula.spelling import NAME, variable_name

_SUMS = "there are no sums or products over an index here; write the terms out, or state one term"
_VECTORS = "variables are real numbers here; write out the coordinates, or name the value"
_MEANS = 'variables are not random here; a claim of kind "probability" has Mean, Var and P'
_NOT_AVAILABLE = "it is not available; name its value, and give what is known of it as hypotheses"

_ADVICE = {
    word.lower(): advice
    for words, advice in {
        "sum summation sum_over prod Product mean_over": _SUMS,
        "norm dot inner trace det transpose": _VECTORS,
        "Mean Expectation Var Variance Cov Pr Prob Probability": _MEANS,
        "atan2 LambertW erfi erfcx Ei zeta polygamma mod gcd round": _NOT_AVAILABLE,
        "cot sec csc": "write it with sin and cos",
        "grad": "write a derivative as diff(f, x)",
        "integrate int": "write Integral(f, (x, low, high))",
        "limit lim": 'a limit is a claim of kind "rate", as in a - c == o(1)',
        "sup inf argmin argmax": "state the bound for every value, with its range as a hypothesis",
        "And Or Not": "write 'a and b', 'a or b' or 'not a'",
        "Eq Ne Lt Le Gt Ge": "write the comparison with ==, !=, <, <=, > or >=",
        "all any forall exists": "a claim is about all values of its variables already",
        "logistic": "write sigmoid(x), or softplus(-x) for the loss",
        "logit": "write log(x/(1 - x))",
        "log1p": "write log(1 + x)",
        "expm1": "write exp(x) - 1",
        "exp2": "write 2^x",
        "lg": "write log2(x) or log10(x)",
        "pow power": "write x^y",
        "cbrt root": "write x^(1/3)",
        "Rational frac": "write a/b",
        "asinh arcsinh arsinh": "write log(x + sqrt(x^2 + 1))",
        "acosh arccosh arcosh": "write log(x + sqrt(x^2 - 1))",
        "atanh arctanh artanh": "write log((1 + x)/(1 - x))/2",
        "coth sech csch": "write it with cosh and sinh",
    }.items()
    for word in words.split()
}
# Where names can be declared.
_IN_WHOLE_PROOFS = {
    word.lower(): advice
    for words, advice in {
        "summation sum_over mean_over": "write sum(... for i in 1..n), or mean(...)",
        "inner": "write dot(u, v)",
        "E 𝔼 Expectation Variance Pr Prob Probability": "write Mean(X), Var(X) or P(X > a)",
        "Cov": "write Mean(X*Y) - Mean(X)*Mean(Y)",
        "forall exists": "write all(... for x in real), or any(...)",
        "lim": "write limit(a(t) for t in integer) == x",
        "grad trace det transpose": "",
    }.items()
    for word in words.split()
}
_LONGER_NAMES = {"sum": "sum_over", "mean": "mean_over", "grad": "gradient"}
_GREEK_NAMES = {variable_name(letter) for letter in "αβγδεζηθικλμνξρστυφχψω"}
_CALL = re.compile(rf"(?<![\w\\])({NAME})\s*[(\[{{]")


def first_unsupported_call(
    text: str, known: Collection[str], unlisted: Collection[str], may_declare: bool = False
) -> tuple[str, int] | None:
    """The problem with the first call of a well-known function that is missing, and its place.

    This is looked for before anything else, as the arguments may be in a notation of their own.
    The `unlisted` names, such as aliases, may be called too, and the advice leaves them out.
    """
    for call in _CALL.finditer(text):
        called = variable_name(call[1])
        is_keyword = called in ("and", "or", "not")
        is_miscased = called.lower() in map(str.lower, (*known, *unlisted))
        is_left_to_the_parser = may_declare and _IN_WHOLE_PROOFS.get(called.lower()) == ""
        if called.lower() in _ADVICE and not (is_keyword or is_miscased or is_left_to_the_parser):
            advice = advice_for(called, known, ("", "") if may_declare else None)
            return f"unknown function {called}; {advice}", call.start()
    return None


def advice_for(
    unknown: str, known: Collection[str], sorts: Sequence[str] | None = None, typed: str = ""
) -> str:
    """`sorts` are those of the arguments and of the value, where the function could be declared."""
    lower, listed = unknown.lower(), f"The functions are {', '.join(known)}"
    specific = _specific_advice(unknown, known)
    if sorts is None:
        if specific == _NOT_AVAILABLE:
            return f"{specific}. {listed}"
        product = f"write {unknown}*(...) for a product, or else the function's formula. {listed}"
        return specific or product
    *inputs, output = (sort or "real" for sort in sorts)
    line = f"{typed or unknown}: {', '.join(inputs)} -> {output}"
    declare = f'add declare = ["{line}"], or --declare "{line}"'
    if specific := _IN_WHOLE_PROOFS.get(lower, specific) if unknown != "e" else specific:
        return (
            f"{specific.rstrip('.')}{'' if '?' in specific else '.'} If it is your own, {declare}"
        )
    return f"{declare}. For a product write {unknown}*(...)"


def _specific_advice(unknown: str, known: Collection[str]) -> str:
    by_lower_case, lower = {word.lower(): word for word in known}, unknown.lower()
    if unknown in ("E", "𝔼", "P") and lower not in by_lower_case:
        return f"{_MEANS}. For a product write {unknown}*(...)"
    if lower in _ADVICE and lower not in by_lower_case:
        longer = _LONGER_NAMES.get(lower)
        return f"did you mean {longer}?" if longer in known else _ADVICE[lower]
    # A Greek letter is no slip for a function: phi(x) is seldom the Gaussian cdf.
    is_variable = lower in (*_GREEK_NAMES, "ell") or (
        len(lower) == 1 and lower not in by_lower_case
    )
    close = [] if is_variable else difflib.get_close_matches(lower, by_lower_case, 1)
    return f"did you mean {by_lower_case[close[0]]}?" if close else ""

"""What to tell someone who calls a function that formulas do not have."""

import difflib
import re
from collections.abc import Collection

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
_LONGER_NAMES = {"sum": "sum_over", "mean": "mean_over", "grad": "gradient"}
_GREEK_NAMES = {variable_name(letter) for letter in "αβγδεζηθικλμνξρστυφχψω"}
_CALL = re.compile(rf"(?<![\w\\])({NAME})\s*[(\[{{]")


def first_unsupported_call(
    text: str, known: Collection[str], unlisted: Collection[str]
) -> tuple[str, int] | None:
    """The problem with the first call of a well-known function that is missing, and its place.

    This is looked for before anything else, as the arguments may be in a notation of their own.
    The `unlisted` names, such as aliases, may be called too, and the advice leaves them out.
    """
    for call in _CALL.finditer(text):
        called = variable_name(call[1])
        is_keyword = called in ("and", "or", "not")
        is_miscased = called.lower() in map(str.lower, (*known, *unlisted))
        if called.lower() in _ADVICE and not is_keyword and not is_miscased:
            return f"unknown function {called}; {advice_for(called, known)}", call.start()
    return None


def advice_for(unknown: str, known: Collection[str]) -> str:
    by_lower_case = {word.lower(): word for word in known}
    lower, listed = unknown.lower(), f"The functions are {', '.join(known)}"
    # A Greek letter is no slip for a function: phi(x) is seldom the Gaussian cdf.
    is_variable = lower in _GREEK_NAMES or (len(unknown) == 1 and lower not in by_lower_case)
    if unknown in ("E", "𝔼", "P") and lower not in by_lower_case:
        return f"{_MEANS}. For a product write {unknown}*(...)"
    if lower in _ADVICE and lower not in by_lower_case:
        if (longer := _LONGER_NAMES.get(lower)) in known:
            return f"did you mean {longer}?"
        advice = _ADVICE[lower]
        return f"{advice}. {listed}" if advice == _NOT_AVAILABLE else advice
    if not is_variable and (close := difflib.get_close_matches(lower, by_lower_case, 1)):
        return f"did you mean {by_lower_case[close[0]]}?"
    return f"write {unknown}*(...) for a product, or else the function's formula. {listed}"

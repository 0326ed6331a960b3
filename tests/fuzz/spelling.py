"""Print a tree with as few brackets as mathematics needs, plainly or in any of its spellings."""

from decimal import Context, Decimal

_ATOM = 9
_BINDING = {"or": 1, "and": 2, "not": 3, "compare": 4, "+": 5, "-": 5, "*": 6, "/": 6}
_BINDING |= {"neg": 7, "**": 8}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_SPELLINGS = {
    "**": "^",
    "*": "· ×",
    "-": "−",
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "==": "=",
    "and": "& ∧",
    "or": "∨",
    "not": "¬",
    "log": "ln",
    "sqrt": "√",
    "Phi": "Φ",
    "pi": "π",
    "atan": "arctan",
    "ceil": "ceiling",
    "sign": "sgn",
    "sigmoid": "expit",
    "Abs": "abs",
    "Min": "min",
    "Max": "max",
    "eta": "η",
    "beta": "β",
    "lambda": "λ",
    "gamma": "γ",
    "delta": "δ",
}
_RAISED = str.maketrans("-0123456789nkx", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿᵏˣ")
_EXACT = Context(prec=5000)


class Printer:
    """Without `chance` it writes Python. `raised_letters` allows xⁿ, which may be refused."""

    def __init__(self, chance=None, *, raised_letters=False):
        self.chance, self.raised_letters = chance, raised_letters

    def text(self, tree):
        return self._printed(tree)[0]

    def _maybe(self, probability=0.5):
        return self.chance is not None and self.chance.random() < probability

    def _word(self, word):
        if word in _SPELLINGS and self._maybe():
            return self.chance.choice(_SPELLINGS[word].split())
        return word

    def _operand(self, tree, binding):
        text, own = self._printed(tree)
        if own >= binding and not self._maybe(0.05):
            return text
        return f"[{text}]" if self._maybe(0.2) else f"({text})"

    def _printed(self, tree):
        """The text, and how tightly it binds."""
        op, args, binding = tree.op, tree.args, _BINDING.get(tree.op, _ATOM)
        if op == "number":
            return self._decimal(tree.value), _ATOM
        if op == "/" and args[0].op == args[1].op == "number" and args[1].value:
            ratio = args[0].value / args[1].value
            if 10**40 % ratio.denominator == 0 and self._maybe():
                return self._decimal(ratio), _ATOM
        if not args:
            return self._word(tree.value or op), _ATOM
        if op == "compare":
            return self._comparison(tree), binding
        if op == "**":
            return self._power(*args), binding
        if op in ("neg", "not"):
            sign = self._word("-") if op == "neg" else f"{self._word(op)} "
            return sign + self._operand(args[0], binding), binding
        if op in _BINDING:
            rest = (self._operand(arg, binding + 1) for arg in args[1:])
            sign = self._word(op) if op in "*/" else f" {self._word(op)} "
            return sign.join([self._operand(args[0], binding), *rest]), binding
        parts = [self.text(arg) for arg in args]
        if op == "Abs" and args[0].op != "Abs" and self._maybe():  # ||x|| would be a norm
            return f"|{parts[0]}|", _ATOM
        if op == "Integral":
            parts = [parts[2], f"({parts[0]}, {', '.join(map(self.text, args[1].args))})"]
        if op == "Piecewise":
            parts = [f"({a}, {b})" for a, b in zip(parts[::2], parts[1::2], strict=True)]
        called = op if op == "gamma" else self._word(op)  # γ is the variable
        return f"{called}({', '.join(parts)})", _ATOM

    def _decimal(self, value):
        exact = _EXACT.divide(Decimal(value.numerator), value.denominator).normalize(_EXACT)
        short = abs(exact.adjusted()) < 5
        return format(exact, "f" if short or self._maybe(0.3) else "e").replace("e+", "e")

    def _comparison(self, tree):
        sides, relations = tree.args, tree.value
        if set(relations) <= set(_MIRRORED) and self._maybe(0.3):
            sides, relations = sides[::-1], [_MIRRORED[r] for r in reversed(relations)]
        links = zip(relations, sides[1:], strict=True)
        return self.text(sides[0]) + "".join(f" {self._word(r)} {self.text(x)}" for r, x in links)

    def _power(self, base, exponent):
        below, plain = self._operand(base, _ATOM), Printer().text(exponent)
        is_letter = self.raised_letters and plain in ("n", "k", "x")
        if (is_letter or plain.removeprefix("-").isdigit()) and self._maybe():
            return below + plain.translate(_RAISED)
        if self._maybe(0.2):
            return f"{below}^{{{self.text(exponent)}}}"
        return below + self._word("**") + self._operand(exponent, _BINDING["neg"])

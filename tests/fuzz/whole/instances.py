"""Instances for the evaluator: drawn at random to meet hypotheses, or read from a witness."""

import ast
from fractions import Fraction

from tests.fuzz.cases import fractions
from tests.fuzz.whole.evaluator import LATE, Evaluator, Undefined, Vector
from tests.fuzz.whole.schemas import TYPES
from tests.fuzz.whole.syntax import indices_of, read

_NUMBERS = [
    Fraction(k, 6) for k in (0, 0, 0, 6, 6, 6, -6, -6, 12, -12, 18, 3, 3, -3, 2, 15, 1, -42, 60)
]
_INTEGERS = [Fraction(k) for k in (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, -1, -1, -2)]
_SAMPLES = fractions("0", "1", "-1", "1/2", "-1/3", "2", "-3", "1e-3", "-1e-3", "1e3", "-1e3")
_CURVES = ("0", "x", "-x", "x^2", "-x^2", "abs(x)", "x^3", "Max(x, 0)", "floor(x)", "sign(x)")
_ODD = "(x - 2*floor(x/2))"
_SEQUENCES = ("0", "1/Max(x, 1)", "-1/Max(x, 1)", "x", "-x", _ODD, f"(1 - 2*{_ODD})/Max(x, 1)")
# Functions of a vector, each with a gradient, or with a map that is none.
_SURFACES = (
    *(("0", "0*x"), ("dot(x, x)/2", "x"), ("-dot(x, x)/2", "-x"), ("dot(e, x)", "e")),
    *(("dot(e, x)^2/2", "dot(e, x)*e"), ("abs(dot(e, x))", "sign(dot(e, x))*e"), ("0", "x")),
)


class Drawn(Evaluator):
    """Each value is drawn when it is first needed. In a hypothesis, it is picked to meet it."""

    def __init__(self, chance):
        super().__init__()
        self.chance, self.values, self._is_meeting = chance, {}, False
        self._visited = []  # the points at which the claim takes a formula
        self.dimension = chance.choice((1, 1, 2, 2, 3))
        shares = [chance.choice((1, 1, 1, 2, 9)) for _ in range(chance.choice((1, 2, 2, 3)))]
        self.probabilities = [Fraction(share, sum(shares)) for share in shares]
        self._formulas = dict(zip("fg", chance.choice(_SURFACES), strict=True))
        self._formulas["phi"] = chance.choice(_CURVES)
        self._formulas |= {name: chance.choice(_SEQUENCES) for name in "dh"}
        self._scale, self._offset = abs(self._draw("")) or Fraction(1), self._draw("")
        self._direction = self._draw("vector")

    def __str__(self):
        entries = (f"{key}: {_shown(value)}" for key, value in self.values.items())
        return f"{', '.join(entries)}; probabilities {_shown(self.probabilities)}; {self._formulas}"

    def meeting(self, hypotheses):
        """A hypothesis over a whole sort counts as met if no sample breaks it."""
        self._is_meeting = True
        try:
            return all(self.everywhere(hypothesis) is not False for hypothesis in hypotheses)
        except Undefined:
            return False
        finally:
            self._is_meeting = False

    def _draw(self, sort):
        if sort.endswith("vector"):
            return Vector(self._draw("") for _ in range(self.dimension))
        return self.chance.choice(_INTEGERS if sort.endswith("integer") else _NUMBERS)

    def _key(self, name, arguments):
        outcome = f"@{self.outcome}" if "random" in TYPES.get(name, "") else ""
        return f"{name}{_shown(arguments) if arguments else ''}{outcome}"

    def value(self, name, arguments):
        if name in self._formulas:
            zero = Vector([Fraction(0)] * self.dimension) if name in ("f", "g") else 0
            x = zero + arguments[0]
            if not self._is_meeting:
                self._visited.append(x)
            value = self.term(read(self._formulas[name]), {"x": x, "e": self._direction})
            return value * self._scale + (0 if name in ("g", "h") else self._offset)
        if (key := self._key(name, arguments)) not in self.values:
            self.values[key] = self._draw(TYPES.get(name, ""))
        return self.values[key]

    def samples(self, sort):
        visited = self._visited if self._is_meeting else []
        return _samples(sort, self.dimension, [*list(self.values.values())[-4:], *visited])

    def truth(self, node, indices):
        match node:
            case ast.Compare(left=ast.Call(args=[generator]), comparators=[ast.Name(id=name)]) if (
                self._is_meeting and node.left.func.id == "limit"
            ):
                late = self.term(
                    generator.elt, dict.fromkeys(indices_of(generator.generators[0]), LATE[0])
                )
                self.values.setdefault(self._key(name, ()), late.limit_denominator(1000))
            case ast.Compare() if self._is_meeting and not set(LATE) & set(indices.values()):
                self._pick(node, indices)
        return super().truth(node, indices)

    def _pick(self, comparison, indices):
        """If a side is an entry with no value yet, give it one that fits, often a tight one."""
        sides = [comparison.left, *comparison.comparators]
        for place, side in enumerate(sides):
            name = getattr(getattr(side, "func", side), "id", None)
            is_entry = name in TYPES if isinstance(side, ast.Call) else name not in (None, *indices)
            if not is_entry or name in self._formulas:
                continue
            key = self._key(name, tuple(self.term(x, indices) for x in getattr(side, "args", ())))
            if key in self.values:
                continue
            others = [self.term(other, indices) for other in sides if other is not side]
            sort = TYPES.get(name, "")
            near = [x + self._draw(sort) * step for x in others for step in (0, 0, 1, 1)]
            for value in self.chance.sample(near, len(near)):
                fits = self.are_related(comparison.ops, [*others[:place], value, *others[place:]])
                if fits and not (sort.endswith("integer") and value.denominator > 1):
                    self.values.setdefault(key, value)
                    return


class Shown(Evaluator):
    """The instance that a witness shows to the user. A table is 0 where it has no entry."""

    def __init__(self, shown, dimension, choices=()):
        super().__init__()
        self.dimension, self._entries = dimension, {}
        self.probabilities = list(self.term(read(shown.get("probabilities", "[1]")), {}))
        for head, text in shown.items():
            head, body = read(head), read(text)
            entries = self._entries.setdefault(getattr(head, "func", head).id, [])
            if isinstance(body, ast.Dict):
                places = [key.elts if isinstance(key, ast.Tuple) else [key] for key in body.keys]
                entries += zip(places, body.values, strict=True)
            else:
                entries.append((getattr(head, "args", []), body))
        self._choices = [self.term(read(text), {}) for text in choices if "any_" not in text]

    def value(self, name, arguments):
        if name == "axis":
            return Vector(Fraction(k + 1 == arguments[0]) for k in range(self.dimension))
        if name == "E":
            return self.term(read("exp(1)"), {})
        for places, body in self._entries[name]:
            pairs = list(zip(places, arguments, strict=True))
            given = [(self.term(p, {}), x) for p, x in pairs if not isinstance(p, ast.Name)]
            if all(self.are_related([ast.Eq()], pair) for pair in given):
                body = body.elts[self.outcome] if "random" in TYPES.get(name, "") else body
                return self.term(body, {p.id: x for p, x in pairs if isinstance(p, ast.Name)})
        return Fraction(0)

    def samples(self, sort):
        return _samples(sort, self.dimension, self._choices)


def _samples(sort, dimension, known):
    """Fixed values of all sizes, and those that are known to matter."""
    known = [x for x in dict.fromkeys(known) if isinstance(x, Vector) == (sort == "vector")]
    if sort == "vector":
        ways = [(*way, *[0] * dimension)[:dimension] for way in ((1,), (-1, 1, 2))]
        fixed = [Vector(way) * size for size in _SAMPLES[:3] + _SAMPLES[-4::2] for way in ways]
        return list(dict.fromkeys([*fixed, *known]))
    numbers = list(dict.fromkeys([*_SAMPLES, *known]))
    return numbers if sort == "real" else [*(x for x in numbers if x.denominator == 1), *LATE]


def _shown(value):
    return f"({', '.join(map(_shown, value))})" if isinstance(value, tuple | list) else str(value)

"""Generate whole claims: a schema with its holes filled, and near misses of it."""

import ast
import copy
import re
from dataclasses import dataclass, replace

from tests.fuzz.whole.schemas import SCHEMAS, TRAPS, TYPES
from tests.fuzz.whole.syntax import free_names, read, with_other_indices, written

TOPICS = (*SCHEMAS, "by")

# What fills each hole, without an index and with one, written #. The first is the most general.
_NUMBERS = (
    "y",
    "2",
    "-1",
    "1/2",
    "0",
    "x*y",
    "a(k)",
    "n",
    "abs(y)",
    "x - 1",
    "phi(y)",
    "dot(u, v)",
)
_TERMS = (
    *("a(#)", "b(#)", "b(#)", "#", "a(#)*b(#)", "a(#)^2", "y*a(#)", "a(# + 1)", "a(#) - b(k)", "1"),
    *("abs(b(#))", "phi(a(#))", "#*a(#)", "M(#, k)", "N(#)", "dot(z(#), u)", "exp(b(#))", "y"),
    *("a(N(#))", "Max(a(#), 0)", "1/(1 + b(#)^2)", "sum(b(q) for q in 1..#)", "(-1)^#", "a(n - #)"),
)
_VECTORS = ("u", "v", "u - v", "y*u", "w(k)", "u + 2*v", "g(u)", "-v", "u/2")
_RANDOM = (
    "X",
    "Y",
    "X + Y",
    "X*Y",
    "X^2",
    "y*Y",
    "Z(k)",
    "abs(X)",
    "X - Mean(X)",
    "dot(G, u)",
    "y",
)
_FILLINGS = {
    "A": (_NUMBERS, _TERMS),
    "B": (_NUMBERS, _TERMS[1:]),
    "C": (_NUMBERS, ()),
    "D": ((), ("M(#, %)", "a(#)*b(%)", "a(# - %)", "#*M(%, #)", "dot(z(#), w(%))", "a(#) + %")),
    "F": ((), ("b(#) > 0", "# != k", "a(#) <= b(#)", "# >= 2", "N(#) == 1", "0 <= b(#) < y")),
    "V": (_VECTORS, ("z(#)", "a(#)*z(#)", "z(#) - u", "#*v", "w(# + 1)", "u")),
    "W": (_VECTORS[1:], ()),
    "R": (_RANDOM, ("Z(#)", "a(#)*X", "Z(#)*Y", "Z(#)^2", "Z(# + 1) - b(#)")),
    "S": (_RANDOM[1:], ()),
    "L": (("m", "1", "1", "0", "2", "m + 1", "-n", "N(0)"), ()),
    "H": (("n", "n", "n", "n - 1", "n + m", "2*n", "3", "0", "N(1)", "floor(n/2)"), ()),
}
_HOLE = re.compile(r"<([A-Z])(?::([^<>]*))?>")
_INDICES = ("i", "j", "t", "s", "q", "r", "l", "o", "k", "n", "m", "x", "u", "i_1")
_OTHER_CALLS = (
    *({"sum", "prod", "max", "min", "mean"}, {"all", "any", "eventually"}, {"Mean", "Var", "abs"}),
    *({"a", "b"}, {"d", "h"}, {"w", "z"}, {"Max", "Min"}, {"Sum", "Product"}),
)
_OTHER_NAMES = (
    {"m", "n", "k"},
    {"i", "j", "k"},
    {"x", "y", "c", "Y"},
    {"X", "Y", "x"},
    {"u", "v", "G"},
)
_OTHER_RELATIONS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Lt, ast.GtE, ast.Eq),
    ast.Gt: (ast.GtE, ast.NotEq),
    ast.GtE: (ast.Gt, ast.Gt, ast.LtE, ast.Eq),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}


@dataclass(frozen=True)
class Claim:
    """A `lemma` is true, and is named in `by`."""

    given: tuple[str, ...]
    claim: str
    lemma: "Claim | None" = None
    induction: str | None = None

    @property
    def declare(self):
        names = set().union(*(free_names(read(text)) for text in (*self.given, self.claim)))
        return [f"{name}: {TYPES[name]}" for name in sorted(names & TYPES.keys())]

    def __str__(self):
        return f"{'; '.join(self.given)} => {self.claim}" + (f" BY {self.lemma}" * bool(self.lemma))


def filled(schema, chance, *, is_general=False):
    chosen = {}

    def filling(hole):
        letter, arguments = hole[1], hole[2].split(",") if hole[2] else []
        options = _FILLINGS[letter][bool(arguments)]
        is_first = is_general or chance.random() < 0.3
        text = chosen.setdefault(letter, options[0] if is_first else chance.choice(options))
        for mark, argument in zip("#%", arguments, strict=False):
            text = text.replace(mark, f"({argument})")
        return f"({text.replace('<', '{').replace('>', '}')})"

    while _HOLE.search(schema):
        schema = _HOLE.sub(filling, schema)
    given, _, claim = schema.replace("{", "<").replace("}", ">").rpartition("=>")
    texts = [written(read(text.strip())) for text in (*given.split(";"), claim) if text.strip()]
    return Claim(tuple(texts[:-1]), texts[-1])


def schemas_of(topic):
    return SCHEMAS[topic].strip().splitlines()


def generate(topic, chance):
    """A claim that is true, unless it is a trap for `by`."""
    if topic == "by" and chance.random() < 0.25:
        lemma, claim = chance.choice(TRAPS.strip().splitlines()).split(" | ")
        return replace(filled(claim, chance), lemma=filled(lemma, chance))
    schema = chance.choice(schemas_of(chance.choice(list(SCHEMAS)) if topic == "by" else topic))
    claim = filled(schema, chance)
    if topic == "by":
        return replace(claim, lemma=filled(schema, chance, is_general=True))
    is_hinted = topic == "induction" and chance.random() < 0.5
    return replace(claim, induction="n" if is_hinted else None)


def renamed(claim, chance):
    *given, goal = (
        written(with_other_indices(read(text), _INDICES, chance))
        for text in (*claim.given, claim.claim)
    )
    return replace(claim, given=tuple(given), claim=goal)


def near_miss(claim, chance):
    """With a hypothesis dropped, or one small change. It may still be true."""
    texts = [*claim.given, claim.claim]
    place = chance.randrange(len(texts)) if chance.random() < 0.6 else len(texts) - 1
    if place < len(claim.given) and chance.random() < 0.4:
        del texts[place]
    else:
        tree = copy.deepcopy(read(texts[place]))
        nodes = list(ast.walk(tree))
        any(_changed(node, chance) for node in chance.sample(nodes, len(nodes)))
        texts[place] = written(tree)
    return replace(claim, given=tuple(texts[:-1]), claim=texts[-1])


def _changed(node, chance):
    def other(name, groups):
        options = sorted(set().union(*(group for group in groups if name in group)) - {name})
        return chance.choice(options) if options else None

    match node:
        case ast.Compare(ops=relations):
            place = chance.randrange(len(relations))
            relations[place] = chance.choice(_OTHER_RELATIONS[type(relations[place])])()
        case ast.BinOp(op=ast.BitOr()) if chance.random() < 0.2:
            node.left, node.right = node.right, node.left
        case ast.BinOp(op=ast.BitOr()):
            end, step = chance.choice(("left", "right")), chance.choice((ast.Add, ast.Sub))
            setattr(node, end, ast.BinOp(getattr(node, end), step(), ast.Constant(1)))
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            node.op = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
        case ast.BinOp(op=ast.Mult()) if chance.random() < 0.5:
            node.op = ast.Div()
        case ast.BoolOp():
            node.op = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        case ast.Constant(value=value) if value is not True:
            node.value = value + (chance.choice((1, -1)) if value else 1)
        case ast.comprehension(ifs=[_, *_]):
            node.ifs = []
        case ast.Call(func=ast.Name(id=name)) if new := other(name, _OTHER_CALLS):
            node.func = ast.Name(new)
        case ast.Name(id=name) if chance.random() < 0.3 and (new := other(name, _OTHER_NAMES)):
            node.id = new
        case _:
            return False
    return True

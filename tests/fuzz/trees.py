"""The fuzzers' own formulas. Nothing here uses the product's parser, so a misreading shows."""

import ast
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Each takes an index, a range and a formula.
REDUCTIONS = ("sum_over", "mean_over", "min_over", "max_over", "Integral")

_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.USub: "neg",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
}


class Tree(NamedTuple):
    """`value` is a number's fraction, a name's text, or the relations of a "compare"."""

    op: str
    args: tuple = ()
    value: object = None

    @property
    def is_condition(self):
        return self.op in ("compare", "and", "or", "not", "Implies", "True")

    def with_args(self, args):
        return Tree(self.op, tuple(args), self.value)


def name(text):
    return Tree("name", value=text)


def number(value):
    value = Fraction(value)
    if value < 0:
        return Tree("neg", (number(-value),))
    if value.denominator == 1:
        return Tree("number", value=value)
    return Tree("/", (number(value.numerator), number(value.denominator)))


def read(text, **parts):
    """Python's notation. A name in `parts` is replaced, and F(a) is the part F with a for X."""
    return substitute(_parsed(text), {key: _as_tree(part) for key, part in parts.items()})


def read_all(texts, **parts):
    return [read(text, **parts) for text in texts if text]


def table(entries):
    """A claim file's table, such as `draw`, from heads to formulas."""
    return {read(head): _as_tree(body) for head, body in entries.items()}


def substitute(tree, parts):
    if tree.op == "name":
        return parts.get(tree.value, tree)
    args = [substitute(arg, parts) for arg in tree.args]
    if tree.op.isupper() and tree.op in parts:
        return substitute(parts[tree.op], {"X": args[0]})
    return tree.with_args(args)


def walk(tree):
    yield tree
    for arg in tree.args:
        yield from walk(arg)


def names(*trees):
    return sorted({node.value for tree in trees for node in walk(tree) if node.op == "name"})


def free_names(tree):
    if tree.op in REDUCTIONS:
        index, span, body = tree.args
        return free_names(span) | (free_names(body) - {index.value})
    return {tree.value} if tree.op == "name" else set().union(*map(free_names, tree.args))


def _as_tree(part):
    if isinstance(part, Tree):
        return part
    return _parsed(part) if isinstance(part, str) else number(part)


@lru_cache(maxsize=4096)
def _parsed(text):
    source = re.sub(r"\blambda\b", "lambda_", text.strip())

    def convert(node):
        match node:
            case ast.Constant(True):
                return Tree("True")
            case ast.Constant():
                return Tree("number", value=Fraction(source[node.col_offset : node.end_col_offset]))
            case ast.Name("E" | "pi"):
                return Tree(node.id)
            case ast.Name(word):
                return name("lambda" if word == "lambda_" else word)
            case ast.BinOp(left, op, right):
                return Tree(_OPERATORS[type(op)], (convert(left), convert(right)))
            case ast.UnaryOp(op, operand):
                return Tree(_OPERATORS[type(op)], (convert(operand),))
            case ast.BoolOp(op, parts):
                return Tree(_OPERATORS[type(op)], tuple(map(convert, parts)))
            case ast.Compare(left, ops, rest):
                relations = tuple(_OPERATORS[type(op)] for op in ops)
                return Tree("compare", tuple(map(convert, [left, *rest])), relations)
            case ast.Call(ast.Name("Piecewise"), pairs):
                return Tree("Piecewise", tuple(convert(x) for pair in pairs for x in pair.elts))
            case ast.Call(ast.Name("Integral"), [body, ast.Tuple([index, *span])]):
                span = Tree("span", tuple(map(convert, span)))
                return Tree("Integral", (convert(index), span, convert(body)))
            case ast.Call(ast.Name(function), args):
                return Tree(function, tuple(map(convert, args)))
        raise ValueError(f"the oracle cannot read {text!r}")

    return convert(ast.parse(source, mode="eval").body)

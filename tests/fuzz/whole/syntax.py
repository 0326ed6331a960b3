"""Claims as Python's own syntax trees. `|` binds as loosely as `..`, so it stands for a range."""

import ast
import copy
from functools import lru_cache


@lru_cache(maxsize=10_000)
def read(text):
    """The tree is shared: change a copy."""
    return ast.parse(text.replace("..", " | ").replace("^", "**"), mode="eval").body


class _Bracketed(ast.NodeTransformer):
    def visit_GeneratorExp(self, node):
        self.generic_visit(node)
        return ast.ListComp(node.elt, node.generators)


def written(tree):
    text = ast.unparse(_Bracketed().visit(copy.deepcopy(tree)))
    return text.replace("[", "").replace("]", "").replace(" | ", "..")


def indices_of(clause):
    return [node.id for node in ast.walk(clause.target) if isinstance(node, ast.Name)]


def free_names(tree):
    if not isinstance(tree, ast.GeneratorExp):
        own = {tree.id} if isinstance(tree, ast.Name) else set()
        return own.union(*map(free_names, ast.iter_child_nodes(tree)))
    free = free_names(tree.elt)
    for clause in reversed(tree.generators):
        free = free.union(*map(free_names, clause.ifs)) - set(indices_of(clause))
        free |= free_names(clause.iter)
    return free


def with_other_indices(tree, candidates, chance):
    """The same formula. A new index may hide a variable or an index that is not used inside."""

    def renamed(node, names):
        if isinstance(node, ast.Name):
            return ast.Name(names.get(node.id, node.id))
        if not isinstance(node, ast.GeneratorExp):
            node = copy.copy(node)
            for field, value in ast.iter_fields(node):
                if isinstance(value, list):
                    setattr(node, field, [renamed(part, names) for part in value])
                elif isinstance(value, ast.AST):
                    setattr(node, field, renamed(value, names))
            return node
        taken, clauses = {names.get(name, name) for name in free_names(node)}, []
        for clause in node.generators:
            ends = renamed(clause.iter, names)
            for index in indices_of(clause):
                names = {**names, index: chance.choice([c for c in candidates if c not in taken])}
                taken.add(names[index])
            tests = [renamed(test, names) for test in clause.ifs]
            clauses.append(ast.comprehension(renamed(clause.target, names), ends, tests, 0))
        return ast.GeneratorExp(renamed(node.elt, names), clauses)

    return renamed(tree, {})

"""The atoms that bear on a goal, with their generations, and a record of the rules applied."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations

from theory._formula import Node
from theory._formula.tree import RELATIONS
from verify._search.whole.contexts import Context
from verify._search.whole.drafts import Fact
from verify._search.whole.rewriting import current_facts, rewritten_goal, solutions
from verify._search.whole.terms import atoms_in

_MOST_PAIRED = 8


class Survey:
    """Inside a sum whose surroundings have been surveyed, the `focus` is its index.

    The `current` atoms are those that no equation replaces. Of them, `mine` mention the focus or
    are in the terms, and the `young` are not yet of the last generation. The `valued` are
    the sums that a hypothesis replaces.
    """

    def __init__(self, context: Context, terms: Sequence[Node], level: int) -> None:
        self.context, self.level, self.most = context, level, level + 1
        self.focus: Node | None = context.focus if level else None
        both = (form for term in terms for form in (term, rewritten_goal(context, term)[0]))
        self.atoms = {atom: 0 for form in both for atom in atoms_in(form)}
        self._own = set(self.atoms)
        if level:
            context.is_surveyed = True
            self._add_from_facts()
        gone = solutions(context).keys()
        self.current = [atom for atom in self.atoms if gone.isdisjoint(atoms_in(atom))]
        self.mine = dict.fromkeys(atom for atom in self.current if self.is_mine(atom))
        self.young = dict.fromkeys(atom for atom in self.mine if self.atoms[atom] < self.most)
        stated = (a for a, by in solutions(context).items() if not (by.generation or by.solves_for))
        self.valued = [a for a in stated if a.index and a in self.atoms and self.is_mine(a)]

    def _add_from_facts(self) -> None:
        """A derived fact from further out may have served another goal. It must share an atom."""
        context = self.context
        listed = (f for f in context.facts if f.formula.op in RELATIONS or _is_stated_choice(f))
        facts = dict.fromkeys(f for f in (*listed, *current_facts(context)) if not f.is_routine)
        pending, count = sorted(facts, key=lambda fact: fact.generation), 0
        while count != len(pending):
            count, waiting, pending = len(pending), pending, []
            for fact in waiting:
                if fact.generation and fact.depth < context.depth and not self._shares(fact):
                    pending.append(fact)
                    continue
                for atom in atoms_in(fact.formula):
                    self.atoms[atom] = min(self.atoms.get(atom, fact.generation), fact.generation)

    def _shares(self, fact: Fact) -> bool:
        return any(atom.op != "name" and atom in self.atoms for atom in atoms_in(fact.formula))

    def is_mine(self, node: Node) -> bool:
        return self.focus is None or self.focus.value in node.free or node in self._own

    def bears(self, fact: Fact) -> bool:
        """Whether rules are to look at the fact."""
        if not self.level:
            return self._shares(fact) or fact.formula.args[-1].op == "all"
        return self.is_mine(fact.formula)

    def pairs(
        self, atoms: Sequence[Node], key: Callable[[Node], Hashable]
    ) -> Iterator[tuple[Node, Node]]:
        groups: dict[Hashable, list[Node]] = {}
        for atom in atoms:
            groups.setdefault(key(atom), []).append(atom)
        for group in groups.values():
            pairs = combinations(group[:_MOST_PAIRED], 2)
            yield from (pair for pair in pairs if any(map(self.is_mine, pair)))

    def apply(
        self, rule: Callable[..., object], *atoms: Node, step: int = 1, key: Hashable = None
    ) -> None:
        """The rule takes the context, the atoms and the level, and says whether it is done."""
        generation = max(self.atoms[atom] for atom in atoms) + step
        self._once(key or rule, atoms, generation, lambda: rule(self.context, *atoms, self.level))

    def apply_to_fact(self, rule: Callable[[Context, Fact], bool], fact: Fact) -> None:
        self._once(rule, [fact.formula], fact.generation, lambda: rule(self.context, fact))

    def _once(
        self, key: Hashable, nodes: Sequence[Node], generation: int, work: Callable[[], object]
    ) -> None:
        """A rule that is not done is tried again under a further assumption about its names."""
        context = self.context
        if context.recall(("done", key, *nodes)):
            return
        names = frozenset().union(*(node.free for node in nodes))
        others = context.search.scope.keys() - context.search.declared.keys() - names
        assumptions = (inner.assumption.free for inner in context.chain if inner.assumption)
        assumed = sum(bool(free & names) and others.isdisjoint(free) for free in assumptions)
        if context.is_first_time(("tried", key, *nodes, assumed, self.level)):
            context.memo["done", key, *nodes] = True  # so that it does not call itself
            with context.generation(generation):
                context.memo["done", key, *nodes] = work()


def _is_stated_choice(fact: Fact) -> bool:
    return fact.formula.op == "or" and not fact.generation

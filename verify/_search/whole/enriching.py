"""Before a comparison is tried, draw out the facts about its terms.

Each new fact is one generation further from the statement than the atom that called for it. The
level of effort says how many generations are followed.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, product

from theory._formula import Node
from theory._formula.sorts import is_vector
from theory._formula.tree import RELATIONS
from verify._logic.normal import FALSE, as_implication
from verify._search.whole import atoms as single
from verify._search.whole import claims, consequences, ranges, totals, vectors
from verify._search.whole.contexts import Context
from verify._search.whole.instantiating import draw_out, instantiate
from verify._search.whole.lifting import lift
from verify._search.whole.matching import head
from verify._search.whole.rewriting import current_facts, rewritten_goal, solutions
from verify._search.whole.summing import ADDED, sums_in
from verify._search.whole.terms import atoms_in, family, is_about_indices

_MOST_ROUNDS = {0: 4, 1: 16, 2: 24, 3: 32}
_MOST_FACTS = {1: 250, 2: 500, 3: 900}
_MOST_PAIRED = 8


def enrich(context: Context, terms: Sequence[Node], level: int, about: Node | None = None) -> None:
    """With `about`, only what mentions that variable. At level 0, only the terms' own atoms."""
    for _ in range(_MOST_ROUNDS[level]):
        size, survey = context.size, Survey(context, terms, level, about)
        stages = [survey.use_facts, survey.use_atoms]
        stages += [survey.use_ranges, survey.use_comparisons, survey.use_sums] * bool(level)
        for stage in stages:
            context.search.seconds_left()
            stage()
            if context.size > size:
                break
        if context.size == size or context.size > _MOST_FACTS.get(level, context.size):
            return
        if level and context.find(FALSE):
            return


class Survey:
    """The atoms at hand, with their generations, and the rules that look at them."""

    def __init__(self, context: Context, terms: Sequence[Node], level: int, about: Node | None):
        self.context, self.level, self.about = context, level, about
        self.most = level + 1
        sources = [(term, 0) for term in terms]
        sources += [(rewritten_goal(context, term)[0], 0) for term in terms]
        if level:
            stated = (
                f
                for f in context.facts
                if f.formula.op in RELATIONS or (f.formula.op == "or" and not f.generation)
            )
            facts = (fact for fact in (*stated, *current_facts(context)) if not fact.is_routine)
            sources += [(fact.formula, fact.generation) for fact in facts]
        self.atoms: dict[Node, int] = {}
        for formula, generation in sorted(sources, key=lambda source: source[1]):
            for atom in atoms_in(formula):
                self.atoms.setdefault(atom, generation)
        gone = solutions(context).keys()
        self.current = [atom for atom in self.atoms if gone.isdisjoint(atoms_in(atom))]
        self.mine = [atom for atom in self.current if self._is_mine(atom)]
        self.young = [atom for atom in self.mine if self.atoms[atom] < self.most]

    def _is_mine(self, node: Node) -> bool:
        return self.about is None or self.about.value in node.free

    def _once(
        self,
        rule: Callable[..., object],
        *nodes: Node,
        step: int = 1,
        more: Sequence[object] = (),
        key: Hashable = None,
    ) -> None:
        """Apply a rule unless it is done, or has failed under the same assumptions."""
        context, key = self.context, key or rule.__name__
        if context.recall(("done", key, *nodes)):
            return
        names = frozenset().union(*(node.free for node in nodes))
        # What is assumed of a further variable says little about these names.
        others = context.search.scope.keys() - context.search.memo["declared"].keys() - names
        assumptions = (c.assumption.free for c in context.chain if c.assumption)
        assumed = sum(bool(free & names) and others.isdisjoint(free) for free in assumptions)
        if context.is_first_time(("tried", key, *nodes, assumed, self.level)):
            generation = max(self.atoms.get(node, 0) for node in nodes) + step
            context.memo["done", key, *nodes] = True  # so that it does not call itself
            with context.generation(generation):
                context.memo["done", key, *nodes] = rule(context, *nodes, *more)

    def use_facts(self) -> None:
        context = self.context
        if self.level and self.about is None:
            claims.use_claims(context, self.atoms, self.level)
        for fact in context.facts:
            if fact.formula.op == "any" or (
                as_implication(fact.formula) and self._may_hold(fact.formula)
            ):
                draw_out(context, fact)
        instantiate(context, self.atoms, self.level, self.most, self.about)

    def _may_hold(self, implication: Node) -> bool:
        """Whether the premise is worth another try."""
        if not self._is_mine(implication) or self.context.recall(("drawn out", implication)):
            return False
        return (
            bool(self.level)
            or not self.atoms.keys().isdisjoint(a for a in atoms_in(implication) if a.op != "name")
            or implication.args[1].op == "all"
        )

    def use_atoms(self) -> None:
        level = self.level
        for atom in self.mine:
            is_young = self.atoms[atom] < self.most
            if family(atom) and atom.index:
                self._once(ranges.evaluate, atom, step=0, more=[level])
            if atom.op in single.RULES and (is_young or atom.op not in ("max", "min")):
                self._once(single.RULES[atom.op], atom, more=[level])
            if level:
                self._once(consequences.cancel_inside, atom, step=0, more=[level])
            if level and atom.op == "norm":
                self._once(vectors.take_out_factor, atom, step=0, more=[level])
            if level and atom.op == "prod":
                self._once(totals.product_rules, atom, step=0, more=[level])
            if level and atom.op == "log":
                self._once(totals.logarithm_of_product, atom, step=0, more=[level])

    def _pairs(
        self, atoms: Sequence[Node], key: Callable[[Node], Hashable]
    ) -> Iterator[tuple[Node, Node]]:
        groups: dict[Hashable, list[Node]] = {}
        for atom in atoms:
            groups.setdefault(key(atom), []).append(atom)
        for group in groups.values():
            pairs = combinations(group[:_MOST_PAIRED], 2)
            yield from (pair for pair in pairs if any(map(self._is_mine, pair)))

    def use_ranges(self) -> None:
        """One equation at a time, since each changes the atoms."""
        context, size, level = self.context, self.context.size, self.level
        for fact in current_facts(context):
            if (
                fact.formula.op == ">="
                and not fact.generation
                and is_about_indices(fact.formula)
                and self._is_mine(fact.formula)
            ):
                self._once(
                    lambda c, _, f=fact: consequences.pinned(c, f),
                    fact.formula,
                    step=0,
                    key="pinned",
                )
            if fact.formula.op == "!=" and self._is_mine(fact.formula):
                self._once(
                    lambda c, _, f=fact: consequences.sharpened(c, f),
                    fact.formula,
                    step=0,
                    key="sharpened",
                )
        if context.size > size:
            return
        ranged = [atom for atom in self.current if atom.index and family(atom)]
        for atom in (atom for atom in ranged if atom.op == "sum" and self._is_mine(atom)):
            if not context.recall(("telescoped", atom)):
                with context.generation(self.atoms[atom]):
                    context.memo["telescoped", atom] = ranges.telescope(
                        context, atom, self.current, level
                    )
        if context.size > size:
            return
        changed: set[Node] = set()
        stated = (a for a in self.atoms if a.index and family(a) and self.atoms[a] < 2)
        valued = [
            a for a in stated if a not in ranged and set(atoms_in(a)[:-1]) <= set(self.current)
        ]
        for atom, other in product(ranged, [*ranged, *valued]):
            if (
                family(atom) != family(other)
                and changed.isdisjoint((atom, other))
                and self._is_mine(atom)
            ):
                before = context.size
                self._once(ranges.align, atom, other, step=0, more=[other in ranged])
                changed |= {atom} if context.size > before else set()
        for atom in ranged:
            if atom not in changed and context.recall(("peeling", atom.args[2])):
                self._once(ranges.peel_last, atom, step=0)
        for first, second in self._pairs(
            [a for a in self.atoms if a.op == "**"], lambda a: a.args[0]
        ):
            self._once(consequences.next_power, first, second, step=0, more=[level])
        for first, second in self._pairs([a for a in self.current if a.args and not a.index], head):
            self._once(consequences.congruent, first, second, step=0, more=[level])

    def use_comparisons(self) -> None:
        context, level = self.context, self.level
        young = [a for a in self.atoms if self.atoms[a] < self.most]
        for fact in dict.fromkeys([*context.facts, *current_facts(context)]):
            formula = fact.formula
            if fact.is_routine or not self._is_mine(formula):
                continue
            if formula.op == "or" and not as_implication(formula):
                self._once(
                    lambda c, _, f=fact: consequences.narrowed(c, f), formula, key="narrowed"
                )
            elif formula.op in (">", ">=", "==") and not is_vector(formula.args[0]):
                if fact.generation < self.most or level > 1:
                    self._once(
                        lambda c, _, f=fact: consequences.squared(c, f),
                        formula,
                        step=0,
                        key="squared",
                    )
        for fact in current_facts(context):
            if (
                fact.formula.op == "=="
                and is_vector(fact.formula.args[0])
                and self._is_mine(fact.formula)
            ):
                consequences.inner_products(
                    context, fact, [a for a in self.current if is_vector(a)]
                )
        with context.generation(self.most):
            vectors.cauchy_schwarz(context, young, level, self.about)
        norms = [atom for atom in self.current if atom.op == "norm"]
        for atom in self.young:
            if atom.op == "norm":
                with context.generation(self.atoms[atom] + 1):
                    vectors.triangles(context, atom, norms, level)
            if atom.op == "norm" or (atom.op == "dot" and atom.args[0] == atom.args[1]):
                self._once(
                    totals.triangle,
                    atom.args[0],
                    step=self.atoms[atom] + 1 - self.atoms.get(atom.args[0], 0),
                    more=[level],
                )
        if self.about is not None:
            for first, second in self._pairs(
                [a for a in self.current if self.atoms[a] < self.most], head
            ):
                if self._is_mine(first) != self._is_mine(second):
                    pair = (first, second) if self._is_mine(first) else (second, first)
                    self._once(consequences.tangent, *pair)

    def use_sums(self) -> None:
        context, level, size = self.context, self.level, self.context.size
        added = [atom for atom in self.current if atom.op in ADDED]
        families = {family(atom) for atom in added}
        for first, second in self._pairs(added, family):
            self._once(totals.proportional, first, second, step=0, more=[level])
        for atom in (atom for atom in self.young if atom.op in ADDED):
            if atom.op == "sum":
                self._once(totals.geometric, atom, step=0, more=[level])
            self._once(ranges.swap, atom, more=[families], key="swap")
        if context.size > size:
            return
        groups: dict[tuple[Node, ...], list[Node]] = {}
        for atom in self.young:
            for binder in sums_in(atom) or [atom] * bool(atom.index):
                groups.setdefault(family(binder), [binder]).append(atom)
        for binder, *members in groups.values():
            if fresh := [
                atom for atom in members if context.is_first_time(("lifted", atom, level))
            ]:
                with context.generation(min(self.atoms[atom] for atom in fresh) + 1):
                    lift(context, members, binder, level, enrich)
        if context.size > size:
            return
        for atom in (atom for atom in self.young if atom.op == "sum"):
            with context.generation(self.atoms[atom] + 1):
                totals.single_terms(context, atom, self.atoms, level)
        squared = {a for a in self.atoms if a.op in ADDED and not self.atoms[a]}
        for key in families:
            if (members := [a for a in added if family(a) == key]) and any(
                map(self._is_mine, members)
            ):
                with context.generation(self.most):
                    totals.cauchy_schwarz(context, members[:12], squared, level)
        for first, second in self._pairs([a for a in self.current if a.op == "prod"], family):
            self._once(totals.compare_products, first, second, more=[level])

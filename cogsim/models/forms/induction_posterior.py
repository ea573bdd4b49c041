"""Property induction (Kemp & Tenenbaum 2009): an argument's strength is P(conclusion | premises)."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from cogsim import progress
from cogsim.analysis.dependence import correlation
from cogsim.data.domains import graphs, similarities
from cogsim.data.domains.arguments import ALL, NOT, arguments_in
from cogsim.data.domains.choices import plainly
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, listed, unknown
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.drawing.networks import descent, neighbours_of
from cogsim.models.forms.params import InductionParams
from cogsim.models.forms.spreading import MOST_ENUMERATED, POINTS_POWER, Implied, Smooth, Transmitted

MOST_LISTED = 40
RIVALS = {"maximum_similarity": "maximum similarity", "coverage": "coverage"}


class Induction(Determined):
    noun = unit = "argument"
    standing = "Judged"

    def __init__(self, data: Table, inputs: Inputs, params: InductionParams) -> None:
        super().__init__(data, inputs, params)
        self.arguments = arguments_in(data, self.notes)
        self.graph = graph = graphs.graph_in(inputs["graph"]) if "graph" in inputs else graphs.blank_graph()
        self.names = tuple(name for name, thing in zip(graph.names, graph.things, strict=True) if thing)
        if not self.names:
            raise InputError(
                "induction needs a graph. Draw one, take one from forms, or give a file as the input 'graph'."
            )
        self.notes += graph.notes
        self.premises = [self.stated(row) for row in range(len(data))]
        self.conclusions = [self.concluded(each.conclusion) for each in self.arguments]
        self.ratings = np.array([each.rating for each in self.arguments], float)
        self.directed = params.process == "transmission" or (params.process == "auto" and graph.food_web)
        self.process = (
            Transmitted(graph, params.background, params.transmission) if self.directed else Smooth(graph, params.sigma)
        )
        if not self.process.exact:
            self.method = f"Probabilities were integrated over {2**POINTS_POWER:,} fixed quasi-random points."
            if self.directed:
                self.notes.append(
                    f"Above {MOST_ENUMERATED} nodes, transmission is sampled, so rare premises are rough."
                )
        reached = descent(neighbours_of(graph.edges, len(graph.names)), int(graph.things.argmax()))
        if apart := [graph.names[at] for at in np.flatnonzero(graph.things) if at not in reached]:
            self.notes.append(f"No path leads from '{self.names[0]}' to {listed(apart, 3)}.")
        self.similar = self.aligned(inputs["similarities"]) if "similarities" in inputs else None
        self.traces, self.implied = {"strength": "strength"}, cache(self._implied)

    def thing(self, name: str) -> int | None:
        node = self.graph.node(name)
        return None if node is None or not self.graph.things[node] else int(self.graph.things[:node].sum())

    def named(self, name: str) -> int:
        if (thing := self.thing(name)) is None:
            raise unknown(f"thing in {self.graph.source}", name, self.names)
        return thing

    def stated(self, row: int) -> dict[int, bool]:
        premises: dict[int, bool] = {}
        for name in self.arguments[row].premises:
            has = self.thing(name) is not None or not name.casefold().startswith(NOT)
            if premises.setdefault(thing := self.named(name if has else name[len(NOT) :].strip()), has) != has:
                raise InputError(f"In {self.data.item(row, 'argument')}, '{self.names[thing]}' both has and lacks it.")
        return premises

    def concluded(self, name: str) -> int | None:
        """None for all things."""
        return None if self.thing(name) is None and name.casefold().split()[:1] == [ALL] else self.named(name)

    def aligned(self, given: Table) -> np.ndarray | None:
        table = similarities.similarities_in(given, self.notes)
        rows = {plainly(name): row for row, name in enumerate(table.row_names)}
        if absent := [name for name in self.names if plainly(name) not in rows]:
            self.notes.append(f"The similarities lack {listed(absent, 4)}, so they are not used.")
            return None
        order = [rows[plainly(name)] for name in self.names]
        return np.asarray(table.values[np.ix_(order, order)])

    def _implied(self, row: int) -> Implied:
        progress.report()
        return self.process.implied(self.premises[row])

    def judged(self, implied: Implied, row: int) -> float:
        return implied.everything if (thing := self.conclusions[row]) is None else float(implied.chances[thing])

    def measures(self, first: int, last: int) -> Arrays:
        return {"strength": np.array([self.judged(self.implied(row), row) for row in range(first, last)])}

    def explain(self, row: int) -> Decision:
        before, after = self.process.implied({}), self.implied(row)
        order = np.argsort(-after.chances.round(9), kind="stable")[:MOST_LISTED]
        table = np.column_stack([[*each.chances[order], each.everything] for each in (before, after)])
        was, now = (decisions.percent(self.judged(each, row)) for each in (before, after))
        return Decision(
            f"Judge {self.arguments[row]}",
            (*(self.names[thing] for thing in order), "all of them"),
            ("beforehand", "given these"),
            table,
            None,
            f"The conclusion's chance went from {was} to {now}. That is the argument's strength.",
            legend="The chance of having the property, with no premise and with this argument's.",
            items=(row,),
        )

    def rivals(self, seen: int) -> dict[str, np.ndarray]:
        """Osherson et al. (1990): the conclusion's similarity to the nearest premise, and its mean over all things."""
        if self.similar is None:
            return {}
        found = np.full((2, seen), np.nan)
        for row, (premises, thing) in enumerate(zip(self.premises[:seen], self.conclusions, strict=False)):
            if premises and all(premises.values()):
                nearest = np.fmax.reduce(self.similar[list(premises)])
                found[:, row] = np.nan if thing is None else nearest[thing], nearest.mean()
        return dict(zip(RIVALS, found, strict=True))

    def resolved(self, state: Seen) -> dict[str, str]:
        return {"process": "transmission" if self.directed else "diffusion"}

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        seen, rows = state.seen, ("argument", [str(each) for each in self.arguments])
        strengths, rivals = cache(lambda: self.measures(0, seen)["strength"]), self.rivals(seen)

        def chances() -> np.ndarray:
            return np.reshape([self.implied(row).chances for row in range(seen)], (seen, len(self.names)))

        def correlations() -> dict[str, float]:
            return {
                key: correlation(values, self.ratings[:seen])
                for key, values in {"model": strengths(), **rivals}.items()
            }

        return {
            "strengths": Result(strengths, rows),
            "chances": Result(chances, rows, ("P", self.names)),
            **{key: Result(values.copy, rows) for key, values in rivals.items()},
            **({} if np.isnan(self.ratings).all() else {"correlations": Result(correlations)}),
        }

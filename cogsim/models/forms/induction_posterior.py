"""Judging inductive arguments (Kemp & Tenenbaum 2009), whose strength is P(conclusion | premises)."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from cogsim import progress
from cogsim.analysis.dependence import correlation
from cogsim.data.domains import graphs, similarities
from cogsim.data.domains.arguments import ALL, NOT, arguments_in
from cogsim.data.domains.choices import normalise_name
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.drawing.networks import depth_first_parents, neighbours_of
from cogsim.models.forms.params import InductionParams
from cogsim.models.forms.property_priors import (
    LOG2_POINTS,
    MAX_ENUMERATED,
    DiffusionPrior,
    PropertyPosterior,
    TransmissionPrior,
)

MAX_LISTED = 40  # how many things a decision's table shows
BASELINES = {"maximum_similarity": "maximum similarity", "coverage": "coverage"}  # each result's key, and its label


class PropertyInduction(StatelessOnePass):
    """Computes each argument's strength, P(conclusion | premises), one argument per step (Kemp & Tenenbaum 2009).

    Each row of `data` is an argument about the things (the named nodes, such as species) in `inputs["graph"]`. The
    prior over which things have the property is diffusion or transmission over that graph. With
    `inputs["similarities"]`, the predictions of two similarity-based models are reported as well.
    """

    noun = unit = "argument"
    state_label = "Judged"

    def __init__(self, data: Table, inputs: Inputs, params: InductionParams) -> None:
        super().__init__(data, inputs, params)
        self.arguments = arguments_in(data, self.notes)
        self.graph = graph = graphs.graph_in(inputs["graph"]) if "graph" in inputs else graphs.blank_graph()
        self.names = tuple(name for name, is_thing in zip(graph.names, graph.is_object, strict=True) if is_thing)
        if not self.names:
            raise InputError(
                "induction needs a graph. Draw one, take one from forms, or give a file as the input 'graph'."
            )
        self.notes += graph.notes
        self.premises = [self.parse_premises(row) for row in range(len(data))]
        self.conclusions = [self.parse_conclusion(each.conclusion) for each in self.arguments]
        self.ratings = np.array([each.rating for each in self.arguments], float)
        self.directed = params.process == "transmission" or (params.process == "auto" and graph.food_web)
        self.prior = (
            TransmissionPrior(graph, params.background, params.transmission)
            if self.directed
            else DiffusionPrior(graph, params.sigma)
        )
        if not self.prior.exact:
            self.method = f"Probabilities were integrated over {2**LOG2_POINTS:,} fixed quasi-random points."
            if self.directed:
                self.notes.append(f"Above {MAX_ENUMERATED} nodes, transmission is sampled, so rare premises are rough.")
        reached = depth_first_parents(neighbours_of(graph.edges, len(graph.names)), int(graph.is_object.argmax()))
        if unreached := [graph.names[node] for node in np.flatnonzero(graph.is_object) if node not in reached]:
            self.notes.append(f"No path leads from '{self.names[0]}' to {quoted_list(unreached, 3)}.")
        self.similarity = self.align_similarities(inputs["similarities"]) if "similarities" in inputs else None
        self.traces = {"strength": "strength"}
        self.posterior_for = cache(self._posterior_for)

    def find_thing(self, name: str) -> int | None:
        """Return the index of `name` among the graph's named nodes, such as species, or None if it is not
        one of them.
        """
        node = self.graph.node(name)
        if node is None or not self.graph.is_object[node]:
            return None
        return int(self.graph.is_object[:node].sum())

    def require_thing(self, name: str) -> int:
        """Return the index of `name` among the graph's named nodes, such as species, or else raise InputError."""
        if (thing := self.find_thing(name)) is None:
            raise unknown_name_error(f"thing in {self.graph.source}", name, self.names)
        return thing

    def parse_premises(self, row: int) -> dict[int, bool]:
        """Return the premises of the argument in this row: for each thing's index, whether it has the property."""
        premises: dict[int, bool] = {}
        for name in self.arguments[row].premises:
            has = self.find_thing(name) is not None or not name.casefold().startswith(NOT)
            thing = self.require_thing(name if has else name[len(NOT) :].strip())
            if premises.setdefault(thing, has) != has:
                raise InputError(f"In {self.data.item(row, 'argument')}, '{self.names[thing]}' both has and lacks it.")
        return premises

    def parse_conclusion(self, name: str) -> int | None:
        """Return the index of the thing that a conclusion names, or None if the conclusion is about all things."""
        if self.find_thing(name) is None and name.casefold().split()[:1] == [ALL]:
            return None
        return self.require_thing(name)

    def align_similarities(self, given: Table) -> np.ndarray | None:
        """Return the matrix of similarities, reordered to match the graph's named nodes.

        If it lacks any of those nodes, add a note for the user and return None.
        """
        table = similarities.similarities_in(given, self.notes)
        rows = {normalise_name(name): row for row, name in enumerate(table.row_names)}
        if absent := [name for name in self.names if normalise_name(name) not in rows]:
            self.notes.append(f"The similarities lack {quoted_list(absent, 4)}, so they are not used.")
            return None
        order = [rows[normalise_name(name)] for name in self.names]
        return np.asarray(table.values[np.ix_(order, order)])

    def _posterior_for(self, row: int) -> PropertyPosterior:
        progress.report()
        return self.prior.posterior(self.premises[row])

    def strength(self, posterior: PropertyPosterior, row: int) -> float:
        """Return the probability that `posterior` gives to the conclusion of the argument in this row."""
        thing = self.conclusions[row]
        return posterior.probability_of_all if thing is None else float(posterior.probabilities[thing])

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {"strength": np.array([self.strength(self.posterior_for(row), row) for row in range(first, last)])}

    def explain(self, row: int) -> Decision:
        before = self.prior.posterior({})
        after = self.posterior_for(row)
        order = np.argsort(-after.probabilities.round(9), kind="stable")[:MAX_LISTED]
        table = np.column_stack([[*each.probabilities[order], each.probability_of_all] for each in (before, after)])
        was, now = (percent(self.strength(each, row)) for each in (before, after))
        return Decision(
            f"Judge {self.arguments[row]}",
            (*(self.names[thing] for thing in order), "all of them"),
            ("beforehand", "given these"),
            table,
            None,
            f"The conclusion's chance went from {was} to {now}. That is the argument's strength.",
            bars=("beforehand", "given these"),
            legend="The chance of having the property, with no premise and with this argument's.",
            items=(row,),
        )

    def similarity_baselines(self, count: int) -> dict[str, np.ndarray]:
        """Return two similarity-based predictions (Osherson et al. 1990) for each of the first `count` arguments.

        Maximum similarity is the conclusion's similarity to the nearest premise, and coverage is the mean of that over
        all things. Both are NaN for an argument with no premise or a negative one, and the first is NaN for a
        conclusion about all things. The result is empty if no similarities were given.
        """
        if self.similarity is None:
            return {}
        maximum, coverage = np.full((2, count), np.nan)
        for row, (premises, thing) in enumerate(zip(self.premises[:count], self.conclusions, strict=False)):
            if premises and all(premises.values()):
                to_nearest_premise = np.fmax.reduce(self.similarity[list(premises)])
                coverage[row] = to_nearest_premise.mean()
                if thing is not None:
                    maximum[row] = to_nearest_premise[thing]
        return dict(zip(BASELINES, (maximum, coverage), strict=True))

    def resolved_params(self, state: OnePassState) -> dict[str, str]:
        return {"process": "transmission" if self.directed else "diffusion"}

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        rows = "argument", [str(each) for each in self.arguments]
        strengths = cache(lambda: self.traces_for_rows(0, seen)["strength"])
        baselines = self.similarity_baselines(seen)

        def probabilities() -> np.ndarray:
            return np.reshape([self.posterior_for(row).probabilities for row in range(seen)], (seen, len(self.names)))

        def correlations() -> dict[str, float]:
            predictions = {"model": strengths(), **baselines}
            return {key: correlation(values, self.ratings[:seen]) for key, values in predictions.items()}

        results = {"strengths": Result(strengths, rows), "chances": Result(probabilities, rows, ("P", self.names))}
        results |= {key: Result(values.copy, rows) for key, values in baselines.items()}
        if not np.isnan(self.ratings).all():
            results["correlations"] = Result(correlations)
        return results

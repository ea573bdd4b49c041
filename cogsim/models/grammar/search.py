"""A greedy search through the grammar, by how well each structure predicts rows and columns that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base.greedy_search import Search, Tried
from cogsim.models.base.labelling import unlabelled
from cogsim.models.base.markov_chain import checked
from cogsim.models.base.one_pass import Seen
from cogsim.models.grammar.decomposition import Decomposition
from cogsim.models.grammar.fitting import Fitter
from cogsim.models.grammar.predictive import log_densities
from cogsim.models.grammar.structures import NAMES, Structure, expansions, in_words, written

FOLDS, LONGEST, MOST_CELLS = 5, 2000, 10**6


class GrammarParams(Params):
    levels: Annotated[
        int, Field(ge=1, le=4), Control("levels", "The most rules that one structure may combine.", live=False)
    ] = 3
    beam: Annotated[
        int, Field(ge=1, le=7), Control("built on", "How many of a level's best structures are built on.", live=False)
    ] = 3
    gain: Annotated[
        float,
        Field(ge=0, le=1000),
        Control(
            "gain needed",
            "How much better a level must predict to count, in nats for each held-out row or column.",
            slider=(0, 10),
            log=False,
            live=False,
        ),
    ] = 1.0
    splits: Annotated[
        int,
        Field(ge=1, le=FOLDS),
        Control(
            "splits",
            "How many fits a score rests on. Each holds out another fifth of the rows and columns.",
            live=False,
        ),
    ] = FOLDS
    components: Annotated[
        int,
        Field(ge=1, le=200),
        Control("most components", "The most dimensions, clusters or features in one factor.", live=False),
    ] = 30
    rescale: Annotated[
        bool, Control("rescale", "Subtract the grand mean, and divide by the standard deviation.", live=False)
    ] = True


class Candidate(NamedTuple):
    structure: Structure
    parent: int
    level: int


class Plan(NamedTuple):
    candidates: list[Candidate]  # those that are scored, and the rest of their level
    best: int  # of the last level that counts


@dataclass
class Scored(Seen):
    seed: int  # of the splits
    scores: np.ndarray  # candidates × (a held-out row, a held-out column)
    plan: Plan  # which follows from the scores

    @property
    def gains(self) -> np.ndarray:
        """Over G."""
        return np.asarray((self.scores - self.scores[:1]).mean(1))

    @property
    def leader(self) -> Structure:
        return self.plan.candidates[self.plan.best].structure


class Grammar(Search[Scored]):
    unit, random = "structure", True
    method = "Each structure was fitted to four fifths of the rows and columns, and scored on the others."

    def __init__(self, data: Table, inputs: Inputs, params: GrammarParams) -> None:
        super().__init__(data, inputs, params)
        self.data = unlabelled(data, self.notes)
        cells = self.data.numbers("matrix-grammar")
        if min(cells.shape) < FOLDS or max(cells.shape) > LONGEST or cells.size > MOST_CELLS:
            raise InputError(
                f"matrix-grammar takes {FOLDS} to {LONGEST:,} rows and columns, and {MOST_CELLS:,} cells, but "
                f"{data.source} is {len(cells):,} × {cells.shape[1]:,}."
            )
        known = cells[~np.isnan(cells)]
        if not known.size or known.min() == known.max() or not (params.rescale or 1e-50 < np.abs(known).max() < 1e50):
            raise InputError(f"The cells of {data.source} do not vary, or are too extreme not to rescale.")
        if params.rescale:
            cells, known = cells / np.abs(known).max(), known / np.abs(known).max()
            cells = (cells - known.mean()) / known.std()
            self.notes.append("The cells were centred on their grand mean, and divided by their standard deviation.")
        self.cells, self.params, self.traces = cells, params, {"gain": "gain over G"}
        self.whole = Fitter(cells, np.arange(len(cells)), np.arange(cells.shape[1]), params.components)
        self.splits, self.fitted = lru_cache(1)(self._splits), lru_cache(2)(self._fitted)

    def _splits(self, seed: int) -> list[tuple[Fitter, np.ndarray, np.ndarray]]:
        rng, found = np.random.default_rng(seed), []
        folds = [rng.permutation(size) % FOLDS for size in self.cells.shape]
        for fold in range(self.params.splits):
            (rows, columns), held = ([np.flatnonzero((own == fold) == out) for own in folds] for out in (False, True))
            found.append(
                (Fitter(self.cells[np.ix_(rows, columns)], rows, columns, self.params.components), held[0], held[1])
            )
        return found

    def _fitted(self, structure: Structure) -> Decomposition:
        """To all the data."""
        return self.whole.fit(structure)

    def start(self, rng: np.random.Generator) -> Arrays:
        return {"seed": np.array(rng.integers(2**31)), "scores": np.empty((0, 2))}

    def core(self, state: Scored) -> Arrays:
        return {"seed": np.array(state.seed), "scores": state.scores.copy()}

    def restore(self, core: Arrays) -> Scored:
        scores = checked(core, "scores", (None, 2), -1e300, 1e300)
        return Scored(len(scores), int(checked(core, "seed", (), 0, 2**31)), scores, self.plan(scores))

    def plan(self, scores: np.ndarray) -> Plan:
        """A level that is all scored, and gains enough, gives the leader and the next level's candidates."""
        candidates, best, first, means = [Candidate("G", -1, 0)], 0, 0, scores.mean(1)
        while first < len(candidates) <= len(means):
            level = candidates[first].level
            ranked = first + np.argsort(-means[first : len(candidates)].round(9), kind="stable")
            if level and means[ranked[0]] <= means[best] + self.params.gain:
                break
            best = usual_of(candidates, ranked[means[ranked] >= means[ranked[0]] - self.params.gain].tolist())
            first, parents = len(candidates), dict[Structure, int]()
            for parent in ranked[: self.params.beam].tolist() if level < self.params.levels else ():
                parents |= {each: parent for each in expansions(candidates[parent].structure) if each not in parents}
            candidates += [Candidate(each, parent, level + 1) for each, parent in parents.items()]
        return Plan(candidates, best)

    def held_out(self, structure: Structure, seed: int) -> np.ndarray:
        """The mean log density of a new row, and of a new column."""
        found: list[list[float]] = [[], []]
        for fitter, rows, columns in self.splits(seed):
            progress.report(f"Fitting {written(structure)}")
            fit = fitter.fit(structure)
            found[0] += log_densities(fit.rows(rows), fit.noise, self.cells[rows][:, fitter.columns]).tolist()
            found[1] += log_densities(fit.columns(columns), fit.noise, self.cells.T[columns][:, fitter.rows]).tolist()
        return np.array([np.mean(each) for each in found])

    def try_next(self, state: Scored) -> Tried:
        at = len(state.scores)
        structure, parent, level = state.plan.candidates[at]
        state.scores = np.vstack([state.scores, self.held_out(structure, state.seed)])
        state.plan = self.plan(state.scores)
        (candidates, best), gains = state.plan, state.scores - state.scores[0]
        shown, last = list(dict.fromkeys([at, max(parent, 0), best])), len(candidates) == at + 1
        said = "Every cell is independent noise. The others are measured against this."
        if level:
            change = gains[at].mean() - gains[parent].mean()
            how = (
                f"{abs(change):.2f} nats {'better' if change > 0 else 'worse'}" if abs(change) >= 0.005 else "no better"
            )
            said = f"It predicts {how} than {written(candidates[parent].structure)}."
        if level and (last or candidates[at + 1].level > level):
            said += f" Level {level} {'counts' if candidates[best].level == level else 'gains too little'}, and"
            said += f" {called(state.leader)} {'wins' if last else 'leads'}."
        decision = Decision(
            f"Score {called(structure)}",
            tuple(written(candidates[each].structure) for each in shown),
            ("rows", "columns", "mean"),
            np.column_stack([gains[shown], gains[shown].mean(1)]),
            None,
            said,
            "This structure, the one it builds on, and the best. Gains over G are in nats a held-out row or column.",
        )
        return Tried(decision, {"gain": gains[at].mean()}, last)

    def next_up(self, state: Scored) -> str:
        waiting = state.plan.candidates[state.seen :]
        return (
            f"level {waiting[0].level}: {written(waiting[0].structure)}"
            if waiting
            else f"{plural(state.seen, 'structure')} scored"
        )

    def warnings(self, state: Scored) -> list[str]:
        if len(state.plan.candidates) == state.seen and self.params.components in self.fitted(state.leader).components:
            return ["A factor of the best structure has as many components as are allowed. Raise components."]
        return []

    def summarise(self, state: Scored, sample: Sample) -> Mapping[str, Result]:
        candidates, gains = state.plan.candidates, state.gains
        structure, order = state.leader, np.argsort(-gains, kind="stable")
        return {
            "best_structure": Result(lambda: written(structure)),
            "description": Result(lambda: in_words(structure)),
            "components": Result(lambda: np.array(self.fitted(structure).components, int), ("rule", 1)),
            "scores": Result(lambda: {written(candidates[at].structure): float(gains[at]) for at in order}),
        }


def usual_of(candidates: list[Candidate], close: list[int]) -> int:
    """The first of them or, if it is only another way to write one that is as good, that one."""
    texts = {written(candidates[at].structure): at for at in close}
    name = in_words(candidates[close[0]].structure)
    return next((texts[text] for text, words in NAMES.items() if words == name and text in texts), close[0])


def called(structure: Structure) -> str:
    return written(structure) + (f" ({words})" if (words := in_words(structure)) else "")

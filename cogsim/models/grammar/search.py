"""A greedy search through the matrix grammar, which scores structures on held-out rows and columns.

The search starts from G, which is pure noise. Level n holds the structures that use n production rules, and is made by
expanding the best few of level n − 1. The search stops when a level does not improve enough on the one before (Grosse
et al. 2012).
"""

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
from cogsim.models.base.greedy_search import GreedySearch, SearchStep
from cogsim.models.base.labelling import without_label
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.grammar.decomposition import Decomposition
from cogsim.models.grammar.fitting import StructureFitter
from cogsim.models.grammar.predictive import predictive_log_densities
from cogsim.models.grammar.structures import STRUCTURE_NAMES, Structure, expansions, formula_of, name_of_structure

FOLDS = 5
MAX_ROWS_OR_COLUMNS = 2000
MAX_CELLS = 10**6


class GrammarParams(Params):
    """The settings of the search through the matrix grammar, and of the fits that it scores."""

    levels: Annotated[
        int, Field(ge=1, le=4), Control("levels", "The most rules that one structure may combine.", live=False)
    ] = 3
    beam: Annotated[
        int,
        Field(ge=1, le=7),
        Control("structures kept", "How many of a level's best structures are built on.", live=False),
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


class CandidateStructure(NamedTuple):
    """A structure that the search has scored or will score."""

    structure: Structure
    parent: int  # the index of the candidate that it expands, or −1 for the starting structure G
    level: int  # the number of production rules that it uses


class GrammarSearchPlan(NamedTuple):
    """The candidate structures in the order in which they are scored, and which of them is the best so far."""

    candidates: list[CandidateStructure]  # those already scored, followed by the rest of the level under way
    best: int  # the index of the best candidate in the last level that improved enough


@dataclass
class GrammarSearchState(OnePassState):
    """The state of the search through the grammar: the scores so far, and the plan that follows from them."""

    seed: int  # decides which rows and columns each split holds out
    scores: np.ndarray  # candidates × 2: the mean log density of a held-out row, and of a held-out column
    plan: GrammarSearchPlan

    @property
    def gains(self) -> np.ndarray:
        """Each scored structure's held-out log likelihood per row or column, minus that of pure noise (G)."""
        return np.asarray((self.scores - self.scores[:1]).mean(1))

    @property
    def best_structure(self) -> Structure:
        return self.plan.candidates[self.plan.best].structure


class GrammarSearch(GreedySearch[GrammarSearchState]):
    """The greedy search through the grammar of matrix decompositions. Each step fits and scores one structure."""

    unit = "structure"
    random = True
    method = "Each structure was fitted to four fifths of the rows and columns, and scored on the others."

    def __init__(self, data: Table, inputs: Inputs, params: GrammarParams) -> None:
        super().__init__(data, inputs, params)
        self.data = without_label(data, self.notes)
        cells = self.data.numbers("matrix-grammar")
        if min(cells.shape) < FOLDS or max(cells.shape) > MAX_ROWS_OR_COLUMNS or cells.size > MAX_CELLS:
            raise InputError(
                f"matrix-grammar takes {FOLDS} to {MAX_ROWS_OR_COLUMNS:,} rows and columns, and "
                f"{MAX_CELLS:,} cells, but "
                f"{data.source} is {len(cells):,} × {cells.shape[1]:,}."
            )
        observed = cells[~np.isnan(cells)]
        varies = observed.size > 0 and observed.min() != observed.max()
        if not varies or not (params.rescale or 1e-50 < np.abs(observed).max() < 1e50):
            raise InputError(f"The cells of {data.source} do not vary, or are too extreme not to rescale.")
        if params.rescale:
            largest = np.abs(observed).max()  # dividing by this first keeps the variance from overflowing
            cells = cells / largest
            observed = observed / largest
            cells = (cells - observed.mean()) / observed.std()
            self.notes.append("The cells were centred on their grand mean, and divided by their standard deviation.")
        self.cells = cells
        self.params = params
        self.traces = {"gain": "gain over G"}
        self.full_data_fitter = StructureFitter(
            cells, np.arange(len(cells)), np.arange(cells.shape[1]), params.components
        )
        self.splits = lru_cache(1)(self._make_splits)
        self.fitted = lru_cache(2)(self._fit_to_all_data)

    def _make_splits(self, seed: int) -> list[tuple[StructureFitter, np.ndarray, np.ndarray]]:
        """Return each cross-validation split as (a fitter of the training cells, held-out rows, held-out columns)."""
        rng = np.random.default_rng(seed)
        row_folds, column_folds = (rng.permutation(size) % FOLDS for size in self.cells.shape)
        splits = []
        for fold in range(self.params.splits):
            rows = np.flatnonzero(row_folds != fold)
            columns = np.flatnonzero(column_folds != fold)
            fitter = StructureFitter(self.cells[np.ix_(rows, columns)], rows, columns, self.params.components)
            splits.append((fitter, np.flatnonzero(row_folds == fold), np.flatnonzero(column_folds == fold)))
        return splits

    def _fit_to_all_data(self, structure: Structure) -> Decomposition:
        """Fit a structure to the whole matrix, with nothing held out."""
        return self.full_data_fitter.fit(structure)

    def start(self, rng: np.random.Generator) -> Arrays:
        return {"seed": np.array(rng.integers(2**31)), "scores": np.empty((0, 2))}

    def latent_state(self, state: GrammarSearchState) -> Arrays:
        return {"seed": np.array(state.seed), "scores": state.scores.copy()}

    def restore(self, latent_state: Arrays) -> GrammarSearchState:
        scores = checked_array(latent_state, "scores", (None, 2), -1e300, 1e300)
        return GrammarSearchState(
            len(scores), int(checked_array(latent_state, "seed", (), 0, 2**31)), scores, self.plan_search(scores)
        )

    def plan_search(self, scores: np.ndarray) -> GrammarSearchPlan:
        """Work out the search's candidates, and the best so far, from the `scores` of the candidates tried.

        Level n holds the structures that use n production rules. Once a level is fully scored, its best structure is
        compared with the best before it. If it gains more than `params.gain`, it becomes the best so far, and the
        level's best few are expanded into the next level's candidates.
        """
        candidates = [CandidateStructure("G", -1, 0)]
        mean_scores = scores.mean(1)
        best = 0
        level_start = 0
        while level_start < len(candidates) <= len(mean_scores):
            level = candidates[level_start].level
            ranked = level_start + np.argsort(-mean_scores[level_start : len(candidates)].round(9), kind="stable")
            top_score = mean_scores[ranked[0]]
            if level > 0 and top_score <= mean_scores[best] + self.params.gain:
                break
            best = prefer_usual_form(candidates, ranked[mean_scores[ranked] >= top_score - self.params.gain].tolist())
            if level >= self.params.levels:
                break
            parent_of: dict[Structure, int] = {}
            for parent in ranked[: self.params.beam].tolist():
                for structure in expansions(candidates[parent].structure):
                    parent_of.setdefault(structure, parent)
            level_start = len(candidates)
            candidates += [CandidateStructure(structure, parent, level + 1) for structure, parent in parent_of.items()]
        return GrammarSearchPlan(candidates, best)

    def held_out_log_likelihood(self, structure: Structure, seed: int) -> np.ndarray:
        """Return a structure's two scores: the mean predictive log density of a held-out row, and of a held-out column.

        The means are over the cross-validation splits, which `seed` decides.
        """
        row_scores: list[float] = []
        column_scores: list[float] = []
        for fitter, rows, columns in self.splits(seed):
            progress.report(f"Fitting {formula_of(structure)}")
            fit = fitter.fit(structure)
            row_scores += predictive_log_densities(
                fit.predict_rows(rows), fit.noise_variance, self.cells[rows][:, fitter.columns]
            ).tolist()
            column_scores += predictive_log_densities(
                fit.predict_columns(columns), fit.noise_variance, self.cells.T[columns][:, fitter.rows]
            ).tolist()
        return np.array([np.mean(row_scores), np.mean(column_scores)])

    def search_step(self, state: GrammarSearchState) -> SearchStep:
        """Score the next candidate structure, update the plan, and describe the result."""
        index = len(state.scores)
        structure, parent, _ = state.plan.candidates[index]
        state.scores = np.vstack([state.scores, self.held_out_log_likelihood(structure, state.seed)])
        state.plan = self.plan_search(state.scores)
        candidates, best = state.plan
        gains = state.scores - state.scores[0]
        shown = list(dict.fromkeys([index, max(parent, 0), best]))
        is_last = len(candidates) == index + 1
        decision = Decision(
            f"Score {formula_and_name(structure)}",
            tuple(formula_of(candidates[each].structure) for each in shown),
            ("rows", "columns", "mean"),
            np.column_stack([gains[shown], gains[shown].mean(1)]),
            None,
            describe_score(state.plan, gains, index),
            "This structure, the one it builds on, and the best. Each number is the held-out log likelihood per row or "
            "column, in nats, compared with pure noise (G).",
            bars=("rows", "columns", "mean"),
        )
        return SearchStep(decision, {"gain": gains[index].mean()}, is_last)

    def describe_next_decision(self, state: GrammarSearchState) -> str:
        waiting = state.plan.candidates[state.seen :]
        if waiting:
            return f"level {waiting[0].level}: {formula_of(waiting[0].structure)}"
        return f"{plural(state.seen, 'structure')} scored"

    def warnings(self, state: GrammarSearchState) -> list[str]:
        if (
            len(state.plan.candidates) == state.seen
            and self.params.components in self.fitted(state.best_structure).component_counts
        ):
            return ["A factor of the best structure has as many components as are allowed. Raise components."]
        return []

    def summarise(self, state: GrammarSearchState, sample: Sample) -> Mapping[str, Result]:
        candidates = state.plan.candidates
        gains = state.gains
        structure = state.best_structure
        order = np.argsort(-gains, kind="stable")
        return {
            "best_structure": Result(lambda: formula_of(structure)),
            "description": Result(lambda: name_of_structure(structure)),
            "components": Result(lambda: np.array(self.fitted(structure).component_counts, int), ("rule", 1)),
            "scores": Result(lambda: {formula_of(candidates[index].structure): float(gains[index]) for index in order}),
        }


def describe_score(plan: GrammarSearchPlan, gains: np.ndarray, index: int) -> str:
    """Return sentences that compare the score of candidate structure `index` with that of the one it was expanded from.

    If it is the last candidate at its depth of the search, they also say which structure leads. `gains` holds each
    scored candidate's held-out log likelihoods for rows and for columns, minus those of pure noise.
    """
    candidates, best = plan
    _, parent, level = candidates[index]
    if level == 0:
        return "Every cell is independent noise. The others are measured against this."
    change = gains[index].mean() - gains[parent].mean()
    if abs(change) >= 0.005:
        comparison = f"{abs(change):.2f} nats {'better' if change > 0 else 'worse'}"
    else:
        comparison = "no better"
    text = f"It predicts {comparison} than {formula_of(candidates[parent].structure)}."
    is_last = len(candidates) == index + 1
    if is_last or candidates[index + 1].level > level:
        text += f" Level {level} {'counts' if candidates[best].level == level else 'gains too little'}, and"
        text += f" {formula_and_name(candidates[best].structure)} {'wins' if is_last else 'leads'}."
    return text


def prefer_usual_form(candidates: list[CandidateStructure], near_best: list[int]) -> int:
    """Return the index of the candidate to report, from the indices `near_best` of near ties, which are best first.

    That is the first of them, unless another of them is the more usual way to write the same named structure.
    """
    index_of = {formula_of(candidates[index].structure): index for index in near_best}
    best_name = name_of_structure(candidates[near_best[0]].structure)
    for formula, name in STRUCTURE_NAMES.items():
        if name == best_name and formula in index_of:
            return index_of[formula]
    return near_best[0]


def formula_and_name(structure: Structure) -> str:
    """Return a structure's formula, followed by its name if it has one, such as "GG + G (low rank)"."""
    name = name_of_structure(structure)
    return f"{formula_of(structure)} ({name})" if name else formula_of(structure)

"""A study of kind "compare", which scores models on stimuli by cross-validation, evidence and predictive checks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import mean_interval, total_and_standard_error
from cogsim.engine.convergence import RHAT_COLUMN, convergence_of, largest_rhat
from cogsim.engine.params import as_text
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, quoted_list
from cogsim.figures import Figure
from cogsim.fitting.learners import LearnerSimulator
from cogsim.studies.cross_validation import AveragedSummary, columns_scored, scoring_of
from cogsim.studies.fits import fit_figures
from cogsim.studies.posterior_checks import posterior_predictive_checks
from cogsim.studies.results import OutputNames, Results, numbered_names
from cogsim.studies.study import Cell, Study
from cogsim.studies.tidy import Rows, group_rows, tidy
from cogsim.studies.workers import Failure

# Notes on a model's evidence, in which {} stands for the model's name.
REPEATED_ROWS_NOTE = "There is no evidence for {}, which is shown the rows several times."
LEARNT_HYPERPARAMETERS_NOTE = (
    "The evidence for {} is at its learnt hyperparameters, not averaged over them, which flatters it."
)
ALL_DATA = -1  # stands in place of a fold's number, for the run on all the data


@dataclass(frozen=True)
class Comparison:
    """The work of comparing models on stimuli.

    Each *cell* (a combination of condition, model and parameters) is run once on all its stimuli, and once for each
    cross-validation fold.
    """

    cells: Sequence[Cell]
    folds: int
    learners: int
    simulator: LearnerSimulator

    @classmethod
    def of(cls, study: Study) -> "Comparison":
        """Plan a comparison. Raise InputError if the models in a condition would be scored on different things."""
        declared, cells = study.declared, study.cells()
        scores_by_condition = defaultdict(set)
        for cell in cells:
            scores_by_condition[cell.labels["condition"]].add(scoring_of(cell.base).score)
        for scores in scores_by_condition.values():
            if len(scores) > 1:
                raise InputError(
                    f"These models predict different things: {quoted_list(sorted(scores))}. Compare "
                    f"models of one kind or, "
                    "for categories, give the column of labels the role 'label'."
                )
        check_same_columns_are_scored(cells)
        return cls(
            cells, declared.folds_in_force, declared.learners, LearnerSimulator("given", declared.sweeps, declared.seed)
        )

    @cached_property
    def pieces(self) -> list[tuple[int, int]]:
        """The independent jobs, each as the index of a combination of settings and ALL_DATA or a fold's number."""
        return list(product(range(len(self.cells)), range(ALL_DATA, self.folds)))

    def cost_group(self, piece: tuple[int, int]) -> tuple[int, bool]:
        """The folds of one combination of settings take about as long as one another."""
        cell_index, fold = piece
        return cell_index, fold == ALL_DATA

    def compute(self, piece: tuple[int, int]) -> Any:
        """Do one job for one combination of condition, model and parameters.

        Return its evidence and predictive checks on all the data, or the scores of what one fold holds out.
        """
        cell_index, fold = piece
        setup = self.cells[cell_index].setup
        return self._evaluate_on_all_data(setup) if fold == ALL_DATA else self._score_fold(setup, fold)

    def _evaluate_on_all_data(self, setup: Setup) -> dict[str, Any]:
        """Return the model's evidence if it has one, any caveat about that, and its posterior predictive checks."""
        run = self.simulator.simulate_learner(setup, 1).run
        evidence: dict[str, float] = {}
        caveat = ""
        if "log_evidence" in run.unchecked_summary:
            if len(run.algorithm.data) == len(setup.data):
                log_evidences = [each.unchecked_summary["log_evidence"] for each in self.runs_of(setup)]
                evidence = mean_evidence(log_evidences, run.algorithm.random)
                caveat = LEARNT_HYPERPARAMETERS_NOTE if evidence_is_at_mode(run) else ""
            else:
                repeats = setup.params.spec_for("counts blocks")
                caveat = f"{REPEATED_ROWS_NOTE} Set {repeats.name} to 1." if repeats else REPEATED_ROWS_NOTE
        checks = posterior_predictive_checks(run)
        return {"evidence": evidence, "checks": checks, "doubt": caveat, "rhat": convergence_of(run.chains).rhat}

    def _score_fold(self, setup: Setup, fold: int) -> dict[str, Any]:
        """Return the score of each row, matrix entry or pair of options in this fold, after training on the others.

        They are under "scores", beside the largest "rhat" of any Markov chains that were trained.
        """
        scoring = scoring_of(setup)
        fold_of = np.random.default_rng(self.simulator.seed).permutation(len(scoring.units)) % self.folds
        held_out = scoring.units[fold_of == fold]
        if not len(held_out):  # with more folds than units, each unit is left out alone and some folds are empty
            return {"scores": [], "rhat": None}
        rhats = []

        def train(training: Setup) -> AveragedSummary:
            runs = self.runs_of(training)
            rhats.append(convergence_of(runs[0].chains).rhat)
            return AveragedSummary([run.unchecked_summary for run in runs])

        return {"scores": scoring.scores(setup, held_out, train).tolist(), "rhat": largest_rhat(rhats)}

    def runs_of(self, setup: Setup) -> list[Run]:
        """Run a set-up and return the finished run of each simulated learner.

        Only a stochastic one-pass algorithm, such as a particle filter, needs more than one learner.
        """
        first = self.simulator.simulate_learner(setup, 1).run
        count = self.learners if first.algorithm.random and first.algorithm.one_pass else 1
        return [first, *(each.run for each in self.simulator.simulate_learners(setup, range(2, count + 1)))]

    def output_names(self) -> OutputNames:
        count = len({cell.labels["condition"] for cell in self.cells})
        return OutputNames(
            ["comparison", "checks"], [*numbered_names("held-out", count), *numbered_names("checks", count)]
        )

    def results(self, done: Sequence[Any]) -> Results:
        """Make the comparison's tables, figures and notes from `done`, which holds each job's result or Failure."""
        failures, checks, caveats = [], [], []
        rows: list[dict[str, Any]] = []
        unit_scores: dict[int, np.ndarray] = {}  # by cell number, the score of everything that was held out
        rhats: dict[int, float | None] = {}
        pieces_per_cell = 1 + self.folds
        for number, cell in enumerate(self.cells, 1):
            outcomes = done[(number - 1) * pieces_per_cell : number * pieces_per_cell]
            on_all_data, *folds = outcomes
            keys = {"cell": number, **cell.labels}
            scores: dict[str, Any] = {}
            if errors := [each.message for each in outcomes if isinstance(each, Failure)]:
                failures.append(keys | {"error": errors[0]})
            if folds and not any(isinstance(each, Failure) for each in folds):
                unit_scores[number] = np.concatenate([fold["scores"] for fold in folds])
                with np.errstate(invalid="ignore"):  # a label that was ruled out has a score of minus infinity
                    scores["held_out"], scores["se"] = total_and_standard_error(unit_scores[number])
            if not isinstance(on_all_data, Failure):
                checks += [keys | check for check in on_all_data["checks"]]
                scores |= on_all_data["evidence"]
                caveats.append(on_all_data["doubt"].format(cell.labels["model"]))
            rhats[number] = largest_rhat(each["rhat"] for each in outcomes if not isinstance(each, Failure))
            if scores:
                rows.append(keys | {"score": scoring_of(cell.base).score} | scores)
        add_differences_from_best(rows, unit_scores)
        if any(rhats.values()):
            rows = [row | {RHAT_COLUMN: rhats[row["cell"]]} for row in rows]
        tables = {"comparison": tidy(rows), "checks": tidy(checks)}
        notes = []
        checked_cells = {check["cell"] for check in checks}
        if unchecked := list(dict.fromkeys(row["model"] for row in rows if row["cell"] not in checked_cells)):
            notes.append(f"There are no predictive checks of {quoted_list(unchecked)}, which cannot make such data.")
        notes += filter(None, dict.fromkeys(caveats))
        figures = self._figures(rows, checks)
        return Results(tables, figures, failures, self.setup_of, len(self.cells), self.simulator.sweeps, notes)

    def _figures(self, rows: Rows, checks: Rows) -> dict[str, Figure]:
        """Return a figure of the held-out scores and one of the predictive checks, for each condition that has them."""
        figures = {}
        by_condition = group_rows(rows, "condition")
        has_several = len(by_condition) > 1
        for number, (condition, condition_rows) in enumerate(by_condition.items(), 1):
            if scored_rows := [row for row in condition_rows if "held_out" in row]:
                names = list(map(self.cell_label, scored_rows))
                figures[f"held-out-{number}"] = fit_figures.draw_differences(
                    scored_rows, names, "held-out score", "higher", condition if has_several else ""
                )
        for number, (condition, condition_checks) in enumerate(group_rows(checks, "condition").items(), 1):
            named = [{**row, "called": self.cell_label(row)} for row in condition_checks]
            figures[f"checks-{number}"] = fit_figures.draw_predictive_p_values(named, condition if has_several else "")
        return figures

    def cell_label(self, row: Mapping[str, Any]) -> str:
        """Return a figure's label for a row of results: the varied parameters, after the model's name if need be."""
        cell = self.cells[row["cell"] - 1]
        parts = []
        for name, value in cell.changes.items():
            symbol = cell.base.params.specs()[name].control.symbol or name
            parts.append(value if isinstance(value, str) else f"{symbol}={as_text(value, 2)}")
        if not parts or len({each.labels["model"] for each in self.cells}) > 1:
            parts.insert(0, row["model"])
        return ", ".join(parts)

    def setup_of(self, cell: int, learner: int) -> Setup:
        """Return one simulated learner's set-up in the combination of settings numbered `cell`. Both count from 1."""
        return self.simulator.setup(self.cells[cell - 1].setup, learner)[0]


def check_same_columns_are_scored(cells: Sequence[Cell]) -> None:
    """Raise InputError if one model would be scored on a column that a rival is not, which would count against it."""
    first_of_condition: dict[str, set[str]] = {}
    for cell in cells:
        try:
            columns = set(columns_scored(cell.setup))
        except InputError:  # the model refuses one of the varied values, which is reported with the results
            continue
        if differing := columns ^ first_of_condition.setdefault(cell.labels["condition"], columns):
            raise InputError(
                f"Only some of these models give a probability of {quoted_list(sorted(differing))}, so their scores "
                "cannot be compared. If a column is the time, make it that in all of them."
            )


def add_differences_from_best(rows: Sequence[dict[str, Any]], unit_scores: Mapping[int, np.ndarray]) -> None:
    """Add to each row of results how far its held-out score is below the highest in its condition.

    The difference is paired, and comes with its standard error. `unit_scores` gives the score of each held-out
    observation, keyed by the number in the row's column "cell".
    """
    by_condition = defaultdict(list)
    for row in rows:
        if row["cell"] in unit_scores:
            by_condition[row["condition"]].append(row)
    for rivals in by_condition.values():
        best = unit_scores[max(rivals, key=lambda row: row["held_out"])["cell"]]
        for row in rivals:
            with np.errstate(invalid="ignore"):
                row["difference"], row["difference_se"] = total_and_standard_error(unit_scores[row["cell"]] - best)


def evidence_is_at_mode(run: Run) -> bool:
    """Return whether a run's evidence is at its learnt hyperparameters, rather than averaged over their prior."""
    return bool(run.setup.model.training_range and run.algorithm.describe_hyperpriors())


def mean_evidence(logs: Sequence[float], is_estimated: bool) -> dict[str, float]:
    """Return the log of the mean of several learners' evidence, given its `logs`, and its standard error (0 if exact).

    The mean comes before the log because a particle filter's estimate of the evidence is unbiased, but its log is not.
    """
    scaled = mean_interval(np.exp(np.array(logs) - max(logs)))
    error = float(scaled.se / scaled.mean) if is_estimated else 0.0
    return {"log_evidence": max(logs) + float(np.log(scaled.mean)), "evidence_se": error}

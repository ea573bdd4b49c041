"""Models compared on the same stimuli: by held-out prediction, by evidence, and by predictive checks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import interval, total_and_error
from cogsim.engine.params import as_text
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.errors import InputError, listed
from cogsim.fitting.learners import Schooling
from cogsim.studies.checking import checks_of
from cogsim.studies.fits import fit_figures
from cogsim.studies.holding_out import Averaged, scoring_of
from cogsim.studies.results import OutputNames, Results, numbered
from cogsim.studies.study import Cell, Study
from cogsim.studies.tidy import grouped, tidy
from cogsim.studies.workers import Failure

REPEATED = "There is no evidence for {}, which is shown the rows several times. Set blocks to 1."
AT_MODE = "The evidence for {} is at its learnt hyperparameters, not averaged over them, which flatters it."
WHOLE = -1  # in place of a fold: the run on all the data


@dataclass(frozen=True)
class Comparison:
    cells: Sequence[Cell]
    folds: int
    learners: int
    schooling: Schooling

    @classmethod
    def of(cls, study: Study) -> "Comparison":
        declared, cells, scores = study.declared, study.cells(), defaultdict(set)
        for cell in cells:
            scores[cell.labels["condition"]].add(scoring_of(cell.base).score)
        for each in (each for each in scores.values() if len(each) > 1):
            raise InputError(
                f"These models predict different things: {listed(sorted(each))}. Compare models of one kind or, for "
                "categories, give the column of labels the role 'label'."
            )
        return cls(
            cells,
            declared.folds_in_force,
            declared.learners,
            Schooling("given", declared.sweeps, declared.seed),
        )

    @cached_property
    def pieces(self) -> list[tuple[int, int]]:
        return list(product(range(len(self.cells)), range(WHOLE, self.folds)))

    def compute(self, piece: tuple[int, int]) -> Any:
        setup, fold = self.cells[piece[0]].setup, piece[1]
        if fold == WHOLE:
            run, known = self.schooling.taught(setup, 1).run, dict[str, float]()
            if "log_evidence" in run.summary() and len(run.algorithm.data) == len(setup.data):
                known = evidence_in([each["log_evidence"] for each in self.summaries(setup)], run.algorithm.random)
            doubt = (
                REPEATED if "log_evidence" in run.summary() and not known else AT_MODE * bool(known and at_mode(run))
            )
            return {"evidence": known, "checks": checks_of(run), "doubt": doubt}
        scoring = scoring_of(setup)
        held = scoring.units[
            np.random.default_rng(self.schooling.seed).permutation(len(scoring.units)) % self.folds == fold
        ]
        if not len(held):  # with more folds than units, each is left out alone
            return []
        return scoring.scores(setup, held, lambda each: Averaged(self.summaries(each))).tolist()

    def summaries(self, setup: Setup) -> list[Summary]:
        """Of each learner, where one pass leaves the result to chance."""
        first = self.schooling.taught(setup, 1).run
        count = self.learners if first.algorithm.random and first.algorithm.one_pass else 1
        return [
            first.summary(),
            *(each.run.summary() for each in self.schooling.all_taught(setup, range(2, count + 1))),
        ]

    def output_names(self) -> OutputNames:
        count = len({cell.labels["condition"] for cell in self.cells})
        return OutputNames(["comparison", "checks"], [*numbered("held-out", count), *numbered("checks", count)])

    def results(self, done: Sequence[Any]) -> Results:
        failures, rows, checks, units, doubts = [], list[dict[str, Any]](), [], {}, []
        for index, cell in enumerate(self.cells):
            own, keys = done[index * (1 + self.folds) :][: 1 + self.folds], {"cell": index + 1, **cell.labels}
            (whole, *folds), row = own, dict[str, Any]()
            failures += [keys | {"error": each.message} for each in own if isinstance(each, Failure)][:1]
            if folds and not any(isinstance(each, Failure) for each in folds):
                units[index + 1] = np.concatenate(folds)
                with np.errstate(invalid="ignore"):  # a label that was ruled out has a score of minus infinity
                    row = dict(zip(("held_out", "se"), total_and_error(units[index + 1]), strict=True))
            if not isinstance(whole, Failure):
                checks += [keys | check for check in whole["checks"]]
                row |= whole["evidence"]
                doubts.append(whole["doubt"].format(cell.labels["model"]))
            rows += [keys | {"score": scoring_of(cell.base).score} | row] * bool(row)
        figures, several = {}, len(grouped(rows, "condition")) > 1
        for number, (condition, some) in enumerate(grouped(rows, "condition").items(), 1):
            if scored := [row for row in rows if row["cell"] in units and row in some]:
                best = units[max(scored, key=lambda row: row["held_out"])["cell"]]
                for row in scored:
                    with np.errstate(invalid="ignore"):
                        row["difference"], row["difference_se"] = total_and_error(units[row["cell"]] - best)
                figures[f"held-out-{number}"] = fit_figures.differences(
                    scored, list(map(self.called, scored)), "held-out score", "higher", condition * several
                )
        for number, (condition, some) in enumerate(grouped(checks, "condition").items(), 1):
            named = [{**row, "called": self.called(row)} for row in some]
            figures[f"checks-{number}"] = fit_figures.tail_chances(named, condition * several)
        tables = {"comparison": tidy(rows), "checks": tidy(checks)}
        unchecked = list(
            dict.fromkeys(row["model"] for row in rows if row["cell"] not in tables["checks"].get("cell", ()))
        )
        notes = [f"There are no predictive checks of {listed(unchecked)}, which cannot make such data."] * bool(
            unchecked
        )
        notes += filter(None, dict.fromkeys(doubts))
        return Results(tables, figures, failures, self.setup_of, len(self.cells), self.schooling.sweeps, notes)

    def called(self, row: Any) -> str:
        cell = self.cells[row["cell"] - 1]
        symbols = {name: cell.base.params.specs()[name].control.symbol or name for name in cell.changes}
        said = [v if isinstance(v, str) else f"{symbols[name]}={as_text(v, 2)}" for name, v in cell.changes.items()]
        several = len({cell.labels["model"] for cell in self.cells}) > 1
        return ", ".join([row["model"]] * (several or not said) + said)

    def setup_of(self, cell: int, learner: int) -> Setup:
        return self.schooling.setup(self.cells[cell - 1].setup, learner)[0]


def at_mode(run: Run) -> bool:
    return bool(run.setup.model.training_range and run.algorithm.priors())


def evidence_in(logs: Sequence[float], estimated: bool) -> dict[str, float]:
    """A particle filter's estimates are unbiased before their logs are taken."""
    found = interval(np.exp(np.array(logs) - max(logs)))
    error = float(found.se / found.mean) if estimated else 0.0
    return {"log_evidence": max(logs) + float(np.log(found.mean)), "evidence_se": error}

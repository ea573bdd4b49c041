"""Models compared on the same stimuli: by held-out prediction, by evidence, and by predictive checks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed
from cogsim.studies import fit_figures
from cogsim.studies.checking import checks_of
from cogsim.studies.fits import total_and_error
from cogsim.studies.holding_out import scoring_of
from cogsim.studies.learners import Schooling
from cogsim.studies.plots import interval
from cogsim.studies.results import Results, tidy
from cogsim.studies.study import Cell, Study
from cogsim.studies.workers import Failure

WHOLE = -1  # in place of a fold: the run on all the data
REPEATS = 5  # of an evidence that is estimated, for its error


@dataclass(frozen=True)
class Comparison:
    cells: Sequence[Cell]
    folds: int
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
            cells, declared.folds if declared.folds > 1 else 0, Schooling("given", declared.sweeps, declared.seed)
        )

    @cached_property
    def pieces(self) -> list[tuple[int, int]]:
        return list(product(range(len(self.cells)), range(WHOLE, self.folds)))

    def compute(self, piece: tuple[int, int]) -> Any:
        setup, fold = self.cells[piece[0]].setup, piece[1]
        if fold == WHOLE:
            run = self.schooling.taught(setup, 1).run
            known, repeats = "log_evidence" in run.summary(), range(2, 1 + REPEATS * run.algorithm.random)
            runs = [run, *(self.schooling.taught(setup, learner).run for learner in repeats)] if known else []
            return {"evidence": [each.summary()["log_evidence"] for each in runs], "checks": checks_of(run)}
        scoring = scoring_of(setup)
        held = scoring.units[
            np.random.default_rng(self.schooling.seed).permutation(len(scoring.units)) % self.folds == fold
        ]
        if not len(held):  # with more folds than units, each is left out alone
            return []
        return scoring.scores(setup, held, lambda each: self.schooling.taught(each, 1).run.summary()).tolist()

    def results(self, done: Sequence[Any]) -> Results:
        failures, rows, checks, units = [], list[dict[str, Any]](), [], {}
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
                row |= evidence_in(whole["evidence"])
            rows += [keys | {"score": scoring_of(cell.base).score} | row] * bool(row)
        figures = {}
        for number, (condition, some) in enumerate(fit_figures.grouped(rows, "condition").items(), 1):
            if scored := [row for row in rows if row["cell"] in units and row in some]:
                best = units[max(scored, key=lambda row: row["held_out"])["cell"]]
                for row in scored:
                    with np.errstate(invalid="ignore"):
                        row["difference"], row["difference_se"] = total_and_error(units[row["cell"]] - best)
                score = f"held-out score{f' ({condition})' * bool(condition)}"
                figures[f"held-out-{number}"] = fit_figures.differences(
                    scored, list(map(self.called, scored)), score, "higher"
                )
        for number, (condition, some) in enumerate(fit_figures.grouped(checks, "condition").items(), 1):
            named = [{**row, "called": self.called(row)} for row in some]
            figures[f"checks-{number}"] = fit_figures.tail_chances(named, condition)
        tables = {"comparison": tidy(rows), "checks": tidy(checks)}
        unchecked = list(
            dict.fromkeys(row["model"] for row in rows if row["cell"] not in tables["checks"].get("cell", ()))
        )
        notes = [f"There are no predictive checks of {listed(unchecked)}, which cannot make such data."] * bool(
            unchecked
        )
        return Results(tables, figures, failures, self.setup_of, len(self.cells), self.schooling.sweeps, notes)

    def called(self, row: Any) -> str:
        changes = self.cells[row["cell"] - 1].changes
        said = [v if isinstance(v, str) else f"{name} = {as_text(v, 3)}" for name, v in changes.items()]
        several = len({cell.labels["model"] for cell in self.cells}) > 1
        return ", ".join([row["model"]] * (several or not said) + said)

    def setup_of(self, cell: int, learner: int) -> Setup:
        return self.schooling.setup(self.cells[cell - 1].setup, learner)[0]


def evidence_in(logs: Sequence[float]) -> dict[str, float]:
    """A particle filter's estimates are unbiased before their logs are taken."""
    if not logs:
        return {}
    found = interval(np.exp(np.array(logs) - max(logs)))
    error = float(found.se / found.mean) if len(logs) > 1 else 0.0
    return {"log_evidence": max(logs) + float(np.log(found.mean)), "evidence_se": error}

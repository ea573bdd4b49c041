"""One set of responses, which gets one set of parameters, together with the model that is being fitted to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cogsim.engine.response_rules import ChoiceRule
from cogsim.errors import InputError
from cogsim.fitting.baseline import Baseline
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.maximum_likelihood import Maximum, cross_validate, fitted_rule, maximise
from cogsim.fitting.predictions import Predictor


@dataclass
class FittingProblem:
    """The responses of a participant, or of a group that is fitted as one, under a model or under the baseline."""

    predictor: Predictor  # of the model, which also says whose the responses are
    likelihood: ResponseLikelihood
    starts: int

    @classmethod
    def of(cls, predictor: Predictor, answers: np.ndarray) -> "FittingProblem":
        """Raise InputError if there are too few `answers` to fit the model to."""
        folds = predictor.settings.folds
        free = len(predictor.space.free) + len(predictor.rule.free)
        if len(answers) * (1 - 1 / folds if folds else 1) <= free:
            in_folds = ", in folds" if folds else ""
            raise InputError(f"{len(answers)} responses are too few to fit {free} parameters to{in_folds}.")
        return cls(predictor, ResponseLikelihood(predictor, answers), predictor.settings.starts)

    @property
    def option_count(self) -> int:
        """How many options each response was chosen from, or 0 if the responses are ratings."""
        return max(len(self.predictor.options), 2) if isinstance(self.predictor.rule, ChoiceRule) else 0

    def under(self, baseline: Baseline) -> "FittingProblem":
        """Return the same responses under the baseline. Its likelihood has one peak, and so needs only one search."""
        return FittingProblem(self.predictor, baseline.likelihood_of(self.likelihood.answers), starts=1)

    @cached_property
    def maximum(self) -> Maximum:
        """The best parameters that are known. Whatever finds better ones replaces it."""
        return maximise(self.likelihood, self.likelihood.answers, self.starts, self.predictor.settings.seed)

    def fit_at_maximum(self) -> tuple[np.ndarray, dict[str, float]]:
        """Return the model's predictions at the maximum, and the response rule's values there."""
        return fitted_rule(self.likelihood, self.likelihood.answers, self.maximum.point)

    def folds_and_generator(self) -> tuple[np.ndarray, np.random.Generator]:
        """Return each response's fold, and a generator for sampling and for simulating responses.

        The seed is the same for every model, so that their folds are paired, but differs between participants.
        """
        settings, participant = self.predictor.settings, self.predictor.sessions[0].participant
        rng = np.random.default_rng([settings.seed, *participant.encode(errors="replace")])
        return rng.permutation(len(self.likelihood.answers)) % max(settings.folds, 1), rng

    def scores(self) -> dict[str, Any]:
        """Return what models are compared on: the keys "free", "pointwise", "held_out" and "counts" of a fit."""
        likelihood, predictor = self.likelihood, self.predictor
        predictions, rule_values = self.fit_at_maximum()
        held_out = None
        if predictor.settings.folds:
            fold_of, _ = self.folds_and_generator()
            held_out = cross_validate(likelihood, fold_of, self.starts, predictor.settings.seed).tolist()
        return {
            "free": len(likelihood.space.free) + len(likelihood.rule.free),
            "pointwise": likelihood.rule.log_likelihoods(predictions, likelihood.answers, rule_values).tolist(),
            "held_out": held_out,
            "counts": [
                [each.participant, len(rows)] for each, rows in zip(predictor.sessions, predictor.rows, strict=True)
            ],
        }

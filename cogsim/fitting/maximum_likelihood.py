"""The maximum likelihood of some responses, and how well it predicts those that are held out."""

from functools import cache
from typing import Any

import numpy as np

from cogsim.errors import InputError
from cogsim.fitting.optimiser import searched
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.predictive_checks import sums_of
from cogsim.studies.checking import REPLICAS

EDGE = 0.002  # of the box


def fitted(predictor: Predictor, answers: np.ndarray, folds: int) -> dict[str, Any]:
    """The rule's parameters are fitted afresh at each point. In each fold the model still meets every trial."""
    free = len(predictor.box.bounds) + len(predictor.rule.usual)
    if len(answers) * (1 - 1 / folds if folds else 1) <= free:
        raise InputError(
            f"{len(answers)} responses are too few to fit {free} parameters to{', in folds' * bool(folds)}."
        )
    predicted = cache(lambda point: predictor.predicted(predictor.box.values(np.frombuffer(point))))
    scan, refusals = predictor.box.scan(predictor.declared.starts, predictor.declared.seed), list[InputError]()

    def logs(point: np.ndarray, used: Any) -> tuple[np.ndarray, dict[str, float]]:
        found = predicted(point.tobytes())
        values = predictor.rule.fitted(found[used], answers[used])
        return predictor.rule.log_likelihoods(found, answers, values), values

    def best_for(used: Any, starts: int) -> Any:
        def cost(point: np.ndarray) -> float:
            try:
                return -float(logs(point, used)[0][used].sum())
            except InputError as refusal:  # the model cannot run here, so the search looks elsewhere
                refusals.append(refusal)
                return np.inf

        if not np.isfinite((best := searched(cost, scan, starts)).cost):
            raise refusals[0] if refusals else InputError("The likelihood is 0 wherever it was tried.")
        return best

    # The same for every model, so that their folds are paired, and another for each participant.
    rng = np.random.default_rng([predictor.declared.seed, *predictor.sittings[0].participant.encode(errors="replace")])
    best = best_for(slice(None), predictor.declared.starts)
    (pointwise, values), held_out = logs(best.point, slice(None)), np.full(len(answers), np.nan)
    fold_of = rng.permutation(len(answers)) % max(folds, 1)
    for fold in range(min(folds, len(answers))):
        held_out[fold_of == fold] = logs(best_for(fold_of != fold, 1).point, fold_of != fold)[0][fold_of == fold]
    replicas = [predictor.rule.simulated(predicted(best.point.tobytes()), values, rng) for _ in range(REPLICAS)]
    return {
        "params": predictor.box.values(best.point),
        "rule": predictor.rule_name,
        "rule_params": values,
        "at_bound": [name for name, at in zip(predictor.box.bounds, best.point, strict=True) if min(at, 1 - at) < EDGE],
        "agreeing": best.agreeing,
        "pointwise": pointwise.tolist(),
        "held_out": held_out.tolist(),
        "counts": [
            [each.participant, len(rows)] for each, rows in zip(predictor.sittings, predictor.rows, strict=True)
        ],
        "basis": predictor.basis(),
        "check": sums_of(predictor, np.array([answers, *replicas])),
    }

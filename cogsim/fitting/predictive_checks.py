"""People's mean responses beside those of participants who are simulated at the fitted parameters."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogsim.fitting.predictions import Predictor
from cogsim.fitting.response_rules import ChoiceRule

BLOCKS, MOST_ITEMS = 10, 40


def sums_of(predictor: Predictor, answers: np.ndarray) -> dict[str, Any]:
    """For each block or item: how many responses it has, then the sum of people's, then of each replica's."""
    score, scores = scored(predictor, answers)
    by_item = (
        max(len(reading.rows) for reading in predictor.sample) <= MOST_ITEMS and predictor.sittings[0].stimuli is None
    )
    names = []
    for sitting, reading, rows in zip(predictor.sittings, predictor.sample, predictor.rows, strict=True):
        own = [reading.rows[row] for row in rows] if by_item else 1 + rows * BLOCKS // len(reading.rows)
        names += [
            f"{sitting.condition}: " * (len(predictor.declared.conditions) != 1 and bool(sitting.condition)) + str(name)
            for name in own
        ]
    bins, scores = np.array(names)[~np.isnan(scores[0])], scores[:, ~np.isnan(scores[0])]
    sums = {str(b): [int((bins == b).sum()), *scores[:, bins == b].sum(1).tolist()] for b in dict.fromkeys(bins)}
    return {"score": score, "along": predictor.sample[0].along if by_item else "tenth of the trials", "sums": sums}


def scored(predictor: Predictor, answers: np.ndarray) -> tuple[str, np.ndarray]:
    """A trial with no feedback, among others that have it, is neither right nor wrong: NaN."""
    if not isinstance(predictor.rule, ChoiceRule):
        return "mean response", answers
    if len(predictor.options) == 1:
        return f"share of '{predictor.declared.responses.level or 1}'", answers
    trials = [
        (each.stimuli, rows) for each, rows in zip(predictor.sittings, predictor.rows, strict=True) if each.stimuli
    ]
    labels = [table.text(row, table.label) for table, rows in trials if table.label is not None for row in rows]
    if any(labels) and set(labels) <= {"", *predictor.options}:
        right = np.array([predictor.options.index(label) if label else np.nan for label in labels])
        return "share correct", np.where(np.isnan(right), np.nan, answers == right)
    return f"share of '{predictor.options[predictor.level]}'", answers == predictor.level


def pooled(found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Over all the fits of each model."""
    sums: dict[tuple[str, ...], Any] = defaultdict(int)
    for fit in found:
        for name, values in fit["check"]["sums"].items():
            sums[fit["model"], fit["check"]["score"], fit["check"]["along"], name] += np.array(values)
    rows = []
    for keys, (count, observed, *replicas) in sums.items():
        low, high = np.quantile(replicas, (0.025, 0.975)) / count
        numbers = {"observed": observed / count, "expected": np.mean(replicas) / count, "low": low, "high": high}
        rows.append(
            dict(zip(("model", "score", "along", "bin"), keys, strict=True)) | {k: float(v) for k, v in numbers.items()}
        )
    return rows

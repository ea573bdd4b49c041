"""The predictive check of a fit, which compares people's mean responses with those simulated at the fitted values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogsim.engine.response_rules import ChoiceRule
from cogsim.fitting.predictions import Predictor

SIMULATED_RESPONSE_SETS = 200
MAX_ITEMS = 40  # up to this many items are checked one by one
TRIAL_BINS = 10  # otherwise, the trials are cut into this many bins
TENTHS = "tenth of the trials"  # what those bins are called


def sum_scores_by_bin(predictor: Predictor, answers: np.ndarray) -> dict[str, Any]:
    """Score one fit's real and simulated responses, and sum the scores within bins: items, or tenths of the trials.

    The first row of `answers` holds the real responses, and each other row a simulated set. In the result, "score"
    names the score and "along" says what the bins are. Each of "sums" is a part of the split check ("" for the whole),
    a bin's name, and a list of its number of responses followed by the sum for each row of `answers`.
    """
    score_name, scores = score_responses(predictor, answers)
    item_count = max(len(measurement.rows) for measurement in predictor.example_measurements)
    by_item = item_count <= MAX_ITEMS and predictor.sessions[0].stimuli is None
    bin_names, names_in_parts, split_labels = [], [], []
    for session, measurement, rows in zip(
        predictor.sessions, predictor.example_measurements, predictor.rows, strict=True
    ):
        tenths = (1 + rows * TRIAL_BINS // len(measurement.rows)).tolist()
        names = [measurement.rows[row] for row in rows] if by_item else tenths
        prefix = f"{session.condition}: " if predictor.settings.condition_count != 1 and session.condition else ""
        bin_names += [f"{prefix}{name}" for name in names]
        if session.splits:
            # A part has one curve over the trials, whatever conditions they are from.
            names_in_parts += [f"{prefix}{name}" if by_item else str(name) for name in names]
            split_labels += [session.split_labels[row] for row in session.answered_rows]
    has_score, responses_by_bin = ~np.isnan(scores[0]), defaultdict(list)
    for response in np.flatnonzero(has_score).tolist():
        responses_by_bin["", bin_names[response]].append(response)
        if split_labels:
            responses_by_bin[split_labels[response], names_in_parts[response]].append(response)
    is_in_bin = np.zeros((len(responses_by_bin), scores.shape[1]))
    for row, responses in zip(is_in_bin, responses_by_bin.values(), strict=True):
        row[responses] = 1
    sums = is_in_bin @ (scores if has_score.all() else np.where(has_score, scores, 0)).T
    counts_and_sums = np.column_stack([is_in_bin.sum(1), sums]).tolist()
    return {
        "score": score_name,
        "along": predictor.example_measurements[0].along if by_item else TENTHS,
        "sums": [[*keys, own] for keys, own in zip(responses_by_bin, counts_and_sums, strict=True)],
    }


def score_responses(predictor: Predictor, answers: np.ndarray) -> tuple[str, np.ndarray]:
    """Return the name of the score that the predictive check averages, and that score for each of `answers`.

    A rating is its own score. A choice scores 1 if it is correct, where trials have labels, and otherwise 1 if it is
    the option that the study's `responses.level` names. A trial with no feedback, among others that have it, scores
    NaN.
    """
    if not isinstance(predictor.rule, ChoiceRule):
        return "mean response", answers
    if len(predictor.options) == 1:
        return f"share of '{predictor.settings.responses.level or 1}'", answers
    labels = []
    for session, rows in zip(predictor.sessions, predictor.rows, strict=True):
        if session.stimuli and session.stimuli.label is not None:
            texts = session.stimuli.texts(session.stimuli.label)
            labels += [texts[row] for row in rows]
    if any(labels) and set(labels) <= {"", *predictor.options}:
        correct = np.array([predictor.options.index(label) if label else np.nan for label in labels])
        return "share correct", np.where(np.isnan(correct), np.nan, answers == correct)
    return f"share of '{predictor.options[predictor.level]}'", answers == predictor.level


def pool_checks(fits: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Pool the predictive checks of each model's fits, into a row for each model and each item or tenth of the trials.

    A row has the observed mean score, and the mean and the central 95% interval of the simulated means. If the
    check is split, the rows of its parts follow those of the whole.
    """
    sums: dict[tuple[str, ...], Any] = defaultdict(int)
    for fit in fits:
        for split, name, values in fit["check"]["sums"]:
            sums[split, fit["model"], fit["check"]["score"], fit["check"]["along"], name] += np.array(values)
    is_split = any(split for split, *_ in sums)
    rows = []
    for (split, *keys), (count, observed, *simulated) in sorted(sums.items(), key=lambda item: bool(item[0][0])):
        low, high = np.quantile(simulated, (0.025, 0.975)) / count
        labels = dict(zip(("model", "score", "along", "bin"), keys, strict=True)) | (
            {"split": split} if is_split else {}
        )
        means = {"observed": observed / count, "expected": np.mean(simulated) / count, "low": low, "high": high}
        rows.append(labels | {name: float(mean) for name, mean in means.items()} | {"responses": int(count)})
    return rows

"""Generated participants for the benchmark of fits, and the studies that fit them. It imports nothing of cogsim."""

import csv

import numpy as np

PEOPLE = 40
TRIALS = 200
CUES = ("A", "B", "C", "D")
RATE_BOUNDS = (0.01, 1.0)
STARTS = 3  # cogsim's default number of searches, which the peers are given too


def category_trials(dimensions=4, continuous=False):
    """Return features, labels and responses. The label is the exclusive-or of whether the first two are above half."""
    rng, shape = np.random.default_rng(0), (TRIALS, dimensions)
    features = rng.random(shape) if continuous else rng.integers(2, size=shape)
    labels = ((features[:, 0] > 0.5) ^ (features[:, 1] > 0.5)).astype(int)
    return features, labels, labels ^ (rng.random(TRIALS) < 0.2)


def conditioning_trials(kind, person=0):
    """Return the cues, outcomes and responses of a Rescorla-Wagner learner, whose `kind` is "ratings" or "yes/no".

    A trial has one cue or two. The cues' chances of the outcome are reversed half-way through.
    """
    rng = np.random.default_rng([8, person])
    cues = np.zeros((TRIALS, len(CUES)))
    np.put_along_axis(cues, rng.integers(len(CUES), size=(TRIALS, 2)), 1.0, axis=1)
    chances = cues @ [0.9, 0.7, 0.3, 0.1] / cues.sum(1)
    chances[TRIALS // 2 :] = 1 - chances[TRIALS // 2 :]
    outcomes = (rng.random(TRIALS) < chances).astype(float)
    rate, weights, expected = rng.uniform(0.05, 0.5), np.zeros(len(CUES)), np.empty(TRIALS)
    for trial in range(TRIALS):
        expected[trial] = weights @ cues[trial]
        weights += rate * (outcomes[trial] - expected[trial]) * cues[trial]
    if kind == "ratings":
        return cues, outcomes, np.round(0.1 + 0.8 * expected + 0.15 * rng.standard_normal(TRIALS), 3)
    return cues, outcomes, (rng.logistic(size=TRIALS) < 5 * expected - 2.5).astype(float)


def write_table(path, headings, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headings, *rows])
    return path


def write_conditioning_table(path, kind, people):
    """Write a CSV file that has a row for each trial of each of the `people`, who are numbers."""
    rows = [
        [f"p{person:02}", *(f"{cell:g}" for cell in trial)]
        for person in people
        for trial in np.column_stack(conditioning_trials(kind, person))
    ]
    return write_table(path, ["participant", *CUES, "outcome", "response"], rows)


def feature_headings(features):
    return [f"feature {number}" for number in range(1, features.shape[1] + 1)]


def write_category_table(path, features, labels, responses):
    headings = [*feature_headings(features), "category", "response"]
    rows = zip(features.tolist(), labels, responses, strict=True)
    return write_table(path, headings, [[*own, "AB"[label], "AB"[response]] for own, label, response in rows])


def fit_study(table, model="rescorla-wagner", parameter="rate", bounds=RATE_BOUNDS, params=None, stimuli=()):
    """Return a study that fits one parameter of one model to each person in a table, with the default settings."""
    declared = {"model": model, "params": params or {}, "fit": {parameter: list(bounds)}}
    return {"kind": "fit", "models": {model: declared}, "responses": {"data": str(table), "stimuli": list(stimuli)}}

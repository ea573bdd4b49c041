"""Simulated participants, and their likelihoods written again without cogsim, for the tests of fitting."""

import numpy as np
import pandas as pd
from scipy import special

import cogsim

OUTCOMES = np.random.default_rng(1).random(60) < np.repeat([0.9, 0.1, 0.8], 20)
RESCORLA = {"model": "rescorla-wagner", "fit": {"rate": [0.01, 0.9]}}


def expectations(rate, first=0.0):
    """Return Rescorla-Wagner's expectation on each trial, along a last axis. `rate` may be an array."""
    weights = [np.zeros(np.shape(rate)) + first]
    for outcome in OUTCOMES[:-1]:
        weights.append(weights[-1] + rate * (outcome - weights[-1]))
    return np.stack(weights, axis=-1)


def ratings(*rates, noise=0.5):
    rng = np.random.default_rng(2)
    return pd.concat(
        pd.DataFrame(
            {
                "participant": f"p{n}",
                "A": 1,
                "outcome": OUTCOMES * 1,
                "response": rng.normal(10 * expectations(r), noise),
            }
        )
        for n, r in enumerate(rates)
    ).reset_index(drop=True)


def choices(rate, slope=6, bias=-3):
    says_yes = np.random.default_rng(3).random(60) < special.expit(slope * expectations(rate) + bias)
    return ratings(rate).assign(response=says_yes * 1)


def exemplar_chances(features, labels, sensitivities):
    """Return the exemplar model's probability of category 1 on each trial, before its feedback."""
    similarity = np.tril(np.exp(-np.abs(features[:, None] - features) @ sensitivities), -1)
    total = similarity.sum(1)
    return np.where(total > 0, similarity @ labels / np.maximum(total, 1e-300), 0.5)


def categoriser(sensitivities, trials=160, lapse=0.1):
    """Return a participant who learns by exemplars that the category is the sum of two features, modulo 2."""
    rng = np.random.default_rng(4)
    features = rng.integers(2, size=(trials, 2))
    labels = features.sum(1) % 2
    says_1 = rng.random(trials) < (1 - lapse) * exemplar_chances(features, labels, sensitivities) + lapse / 2
    names = np.array(["A", "B"])
    return pd.DataFrame(features, columns=["shape", "colour"]).assign(
        category=names[labels], response=names[says_1 * 1]
    )


def fitted(table, models=None, study=None, **responses):
    fields = {"kind": "fit", "models": models or {"RW": RESCORLA}, "responses": {"data": table, **responses}}
    return cogsim.study(fields | (study or {}), workers=1)


def frame(found, name):
    return pd.DataFrame(found.tables[name])

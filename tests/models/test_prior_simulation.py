from collections import Counter
from itertools import product
from math import factorial

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, gammaln, softmax

import cogsim
from cogsim.engine.protocol import Request
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import log_crp, partitions, relabelled

ALPHA = 1.3


def draws_on_show(model, name, **params):
    algorithm, rng = cogsim.start(model, alpha=ALPHA, draws=1, **params).algorithm, np.random.default_rng(1)
    for _ in range(5000):
        state = algorithm.restore(algorithm.start(rng))
        algorithm.advance(state, rng, Request(params["customers"], 1))
        yield state.arrays[name]


def finite_partitions(customers, components):
    """Summed over every way to give the customers components."""
    chances = Counter()
    for labels in product(range(components), repeat=customers):
        chances[relabelled(labels)] += np.exp(
            gammaln(np.bincount(labels, minlength=components) + ALPHA / components).sum()
        )
    return {labels: np.log(chance) for labels, chance in chances.items()}


@pytest.mark.parametrize("process", ["crp", "stick-breaking", "dirichlet"])
@pytest.mark.long
def test_partitions_have_their_known_distribution(process):
    known = (
        finite_partitions(4, 3) if process == "dirichlet" else {each: log_crp(each, ALPHA) for each in partitions(4)}
    )
    params = {"process": process, "customers": 4, "components": 3}
    assert_samples_from(
        [[relabelled(each.tolist()) for each in draws_on_show("partition-prior", "assignment", **params)]], known
    )
    counts = np.bincount([max(labels) + 1 for labels in known], softmax(list(known.values())), 5)
    np.testing.assert_allclose(
        finished("partition-prior", alpha=ALPHA, **params).summary()["k_exact"], counts, atol=1e-12
    )


def histories(z):
    return tuple(sorted(tuple(column) for column in z.T.tolist() if any(column)))


def buffet(customers):
    """The chapter's formula for a class of matrices."""
    kinds, known = list(product((0, 1), repeat=customers))[1:], {}
    for counts in product(range(9), repeat=len(kinds)):
        columns = tuple(kind for kind, count in zip(kinds, counts, strict=True) for _ in range(count))
        each = [ALPHA * factorial(customers - sum(c)) * factorial(sum(c) - 1) / factorial(customers) for c in columns]
        known[columns] = np.log(each).sum() - gammaln(np.add(counts, 1)).sum()
    return known


def finite_ownership(customers, components):
    chances = Counter()
    for z in np.reshape(list(product((0, 1), repeat=customers * components)), (-1, customers, components)):
        chances[histories(z)] += np.exp(betaln(z.sum(0) + ALPHA / components, customers - z.sum(0) + 1).sum())
    return {columns: np.log(chance) for columns, chance in chances.items()}


@pytest.mark.parametrize("process", ["ibp", "finite"])
@pytest.mark.long
def test_ownership_has_its_known_distribution(process):
    params = {"process": process, "customers": 2 if process == "ibp" else 3, "components": 3}
    known = buffet(2) if process == "ibp" else finite_ownership(3, 3)
    assert_samples_from([list(map(histories, draws_on_show("feature-prior", "ownership", **params)))], known)
    counts = np.bincount(list(map(len, known)), softmax(list(known.values())))
    np.testing.assert_allclose(
        finished("feature-prior", alpha=ALPHA, **params).summary()["k_exact"][:4], counts[:4], atol=1e-5
    )


@pytest.mark.parametrize(
    ("model", "process"),
    [
        *(("partition-prior", p) for p in ("crp", "stick-breaking", "dirichlet")),
        ("feature-prior", "ibp"),
        ("feature-prior", "finite"),
    ],
)
def test_many_draws_at_once_match_the_exact_count(model, process):
    summary = finished(model, process=process, alpha=4, components=20, customers=30, draws=20_000).summary()
    drawn, exact = summary["k_drawn"].cumsum(), summary["k_exact"].cumsum()
    assert np.abs(drawn - exact[: len(drawn)]).max() < stats.kstwo(20_000).isf(1e-4)


@pytest.mark.parametrize(("model", "finite"), [("partition-prior", "dirichlet"), ("feature-prior", "finite")])
def test_the_finite_models_tend_to_the_infinite(model, finite):
    limit = finished(model, draws=1).summary()["k_exact"][:9]
    gaps = [
        np.abs(finished(model, process=finite, components=k, draws=1).summary()["k_exact"][:9] - limit).max()
        for k in (10, 100, 1000)
    ]
    assert gaps[2] < gaps[1] / 5 < gaps[0] / 25

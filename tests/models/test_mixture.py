"""The mixture's Gibbs sampler and exact sum, checked against a slow enumeration of every partition."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.engine.reporting.export import posterior_draws
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import by_quadrature, log_block, log_joints, relabelled, table

X = ("continuous", [-1.3, 0.2, 1.9, 2.4, -0.4])
Y = ("continuous", [0.3, -0.8, 1.5, 2.6, 0.1])
GAPPY = ("continuous", [0.3, np.nan, 1.5, 2.6, 0.1])
KIND = ("categorical", [0, 1, 2, 2, np.nan])
FLAG = ("categorical", [0, 0, 1, np.nan, 1])
PRIOR = {"alpha": 0.8, "beta": 0.4, "mu0": 0.5, "kappa0": 0.3, "nu0": 3.0, "sigma0": 0.9, "covariance": "diagonal"}
PROBLEMS = {
    "categorical": (table(KIND, FLAG), PRIOR),
    "mixed with gaps": (table(X, GAPPY, KIND), PRIOR),
    "full": (table(X, Y, FLAG), PRIOR | {"covariance": "full"}),
    "full with a gap": (table(X, GAPPY), PRIOR | {"covariance": "full"}),
}


def sampled(data, sweeps=15_000, chains=2, **params):
    run = cogsim.start("mixture", data, chains=chains, **params)
    run.sweep(sweeps + 100)
    summary = run.summary(burn=100)
    return [list(map(relabelled, chain.tolist())) for chain in summary.sample.draws["assignment"]], summary


def exact(data, **params):
    return finished("mixture", data, algorithm="exact", **params)


@pytest.mark.parametrize("split_merge", [0, 12])
@pytest.mark.parametrize("problem", long_except(list(PROBLEMS), "categorical", "mixed with gaps", "full"))
def test_gibbs_samples_the_enumerated_posterior(problem, split_merge):
    data, params = PROBLEMS[problem]
    assert_samples_from(sampled(data, split_merge=split_merge, **params)[0], log_joints(data, **params))


@pytest.mark.parametrize("second", [Y, pytest.param(GAPPY, marks=pytest.mark.long)], ids=["complete", "with a gap"])
def test_similar_covariances_give_the_posterior_under_the_estimated_correlations(second):
    data, params = table(X, second), PRIOR | {"covariance": "similar"}
    correlations = cogsim.start("mixture", data, **params).algorithm.likelihood.gaussian.correlations
    assert 0.2 < correlations[0, 1] < 1
    joints = log_joints(data, **params, correlations=correlations)
    assert_samples_from(sampled(data, split_merge=4, **params)[0], joints)
    if second is Y:
        assert exact(data, **params).summary()["log_evidence"] == pytest.approx(logsumexp(list(joints.values())))


@pytest.mark.parametrize("problem", ["categorical", "mixed with gaps", "full"])
def test_exact_equals_enumeration(problem):
    data, params = PROBLEMS[problem]
    joints, run = log_joints(data, **params), exact(data, **params)
    labels, chances, summary = np.array(list(joints)), softmax(list(joints.values())), run.summary()
    together = labels[:, :, None] == labels[:, None, :]
    assert summary["log_evidence"] == pytest.approx(logsumexp(list(joints.values())), abs=1e-10)
    np.testing.assert_allclose(summary["coassignment"], np.tensordot(chances, together, 1), atol=1e-12)
    np.testing.assert_allclose(summary["k_posterior"], np.bincount(labels.max(1) + 1, chances), atol=1e-12)
    binder = np.abs(together - summary["coassignment"]).sum((1, 2))
    assert summary["partition"].tolist() == labels[binder.argmin()].tolist()
    drawn = run.algorithm.exact_draws(run.chain.current.state, np.random.default_rng(1), 30_000)["assignment"]
    assert_samples_from([list(map(relabelled, drawn.tolist()))], joints)
    assert posterior_draws(run)[0]["assignment"].shape == (1, 1000, 5)


def test_the_log_joint_is_in_the_datas_units():
    data, params = PROBLEMS["mixed with gaps"]
    (chain,), summary = sampled(data, 20, 1, **params)
    joints = log_joints(data, **params)
    np.testing.assert_allclose(summary.sample.traces["log_joint"][0], [joints[labels] for labels in chain])


def test_a_learnt_alpha_matches_quadrature_over_the_exact_evidence():
    data, params = PROBLEMS["mixed with gaps"]
    alphas = np.exp(np.linspace(-14, 4, 61))
    evidence = [exact(data, **params | {"alpha": alpha}).summary()["log_evidence"] for alpha in alphas]
    weights = softmax(evidence + np.log(alphas) + stats.gamma(1).logpdf(alphas))
    chains, summary = sampled(data, 30_000, **params | {"alpha": "learn"})
    assert summary["alpha"] == pytest.approx(weights @ alphas, rel=0.02)
    assert summary.sample.traces["alpha"].var() == pytest.approx(
        weights @ alphas**2 - (weights @ alphas) ** 2, rel=0.06
    )
    assert exact(data, **params | {"alpha": "learn"}).summary()["alpha"] == pytest.approx(weights @ alphas, rel=1e-6)
    joints, _ = by_quadrature(
        lambda a: log_joints(data, **params | {"alpha": a}), alphas[::2], (np.log(alphas) - alphas)[::2]
    )
    assert_samples_from(chains, joints)


@pytest.mark.parametrize(("name", "usual"), [("beta", 1.0), ("kappa0", 0.1), ("nu0", 4.0), ("sigma0", np.std(X[1]))])
@pytest.mark.long
def test_each_learnt_hyperparameter_matches_quadrature(name, usual):
    data, logs = table(X, KIND), np.linspace(-3.4, 3.4, 18)
    joints, mean = by_quadrature(lambda v: log_joints(data, **PRIOR | {name: v}), usual * np.exp(logs), -(logs**2) / 2)
    chains, summary = sampled(data, 30_000, **PRIOR | {name: "learn"})
    assert_samples_from(chains, joints)
    assert (usual * summary["sigma0_factor"] if name == "sigma0" else summary[name]) == pytest.approx(mean, rel=0.03)


def test_a_decision_shows_the_true_conditional():
    data, params = PROBLEMS["mixed with gaps"]
    run, joints = cogsim.start("mixture", data, chains=1, **params), log_joints(data, **params)
    run.sweep(3)
    prior = {name: value for name, value in params.items() if name != "alpha"}
    for item in range(len(data)):
        before, decision = run.chain.checkpoint().latent_state["assignment"], run.step()
        options = [relabelled(np.where(np.arange(5) == item, 99 if k is None else k, before)) for k in decision.groups]
        np.testing.assert_allclose(decision.table[:, 2], softmax([joints[labels] for labels in options]))
        assert decision.table[:, 0].sum() == pytest.approx(1)
        assert decision.table[-1, 1] == pytest.approx(np.exp(log_block(data, (item,), **prior)))
        assert relabelled(run.chain.checkpoint().latent_state["assignment"]) == options[decision.chosen]


def test_an_exact_step_splits_the_next_item_between_old_and_new_clusters():
    data, params = PROBLEMS["full"]
    run = cogsim.start("mixture", data, algorithm="exact", **params)
    decision = [run.step() for _ in range(5)][-1]
    joints = log_joints(data, **params)
    alone = sum(
        p for labels, p in zip(joints, softmax(list(joints.values())), strict=True) if labels.count(labels[-1]) == 1
    )
    np.testing.assert_allclose(decision.table[:, 0], [4 / 4.8, 0.8 / 4.8])
    np.testing.assert_allclose(decision.table[:, 2], [1 - alone, alone])
    assert run.step() is None


@pytest.mark.parametrize("change", [lambda x: 1000 * x, lambda x: 1e-150 * x, lambda x: x + 1e9])
def test_default_answers_do_not_depend_on_units(change):
    moved = table(("continuous", change(np.array(X[1]))), GAPPY)
    np.testing.assert_allclose(
        exact(moved).summary()["coassignment"], exact(table(X, GAPPY)).summary()["coassignment"], atol=1e-6
    )


@pytest.mark.parametrize("alpha", [0.01, 200.0])
def test_with_nothing_observed_the_answer_is_the_prior_and_clusters_are_not_capped(alpha):
    _, summary = sampled(np.full((60, 2), np.nan), 2000, alpha=alpha)
    expected = np.sum(alpha / (alpha + np.arange(60)))
    assert summary["k_posterior"] @ np.arange(len(summary["k_posterior"])) == pytest.approx(expected, rel=0.02)


def test_exact_takes_sixteen_items_and_refuses_what_it_cannot_do():
    rng = np.random.default_rng(0)
    assert exact(rng.normal(size=(16, 2))).summary()["k_posterior"].sum() == pytest.approx(1)
    with pytest.raises(cogsim.InputError, match="up to 18 items"):
        exact(rng.normal(size=(19, 2)))
    with pytest.raises(cogsim.InputError, match="diagonal"):
        exact(table(X, GAPPY), covariance="full")


def test_old_faithful_has_its_two_groups(real_data):
    data = cogsim.read(real_data / "tables/faithful.csv")
    partition = sampled(data, 500)[1]["partition"]
    short, *between, long = sorted((data.values[partition == k] for k in set(partition)), key=lambda rows: rows.mean())
    np.testing.assert_allclose([short.mean(0), long.mean(0)], [[2.0, 54], [4.3, 80]], rtol=0.03)
    assert sum(map(len, between)) < 0.05 * len(data)  # the few eruptions of middling length fit neither group


def test_the_estimated_prior_predicts_old_faithful_better_than_the_first_releases(real_data):
    x = cogsim.read(real_data / "tables/faithful.csv").values

    def held_out(**params):
        return sampled(x[::2], 300, inputs={"test": x[1::2]}, **params)[1]["log_predictive"].sum()

    assert held_out() > held_out(sigma0="auto", covariance="diagonal") + 10


def test_the_slowest_and_fastest_galaxies_stand_apart(real_data):
    data = cogsim.read(real_data / "tables/galaxies.csv")
    partition = sampled(data, 500)[1]["partition"][np.argsort(data.values[:, 0])]
    assert np.flatnonzero(partition == partition[0]).tolist() == list(range(7))
    assert np.flatnonzero(partition == partition[-1]).tolist() == [79, 80, 81]

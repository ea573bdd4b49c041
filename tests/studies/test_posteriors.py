"""The posteriors of fitted parameters, alone and in a group, against sums over a grid. Every response is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import cogsim
from cogsim.fitting.priors import Prior
from tests.studies.simulated_people import RESCORLA, choices, expectations, fitted, frame, ratings

NOISE = 3.0
RATES = (0.05, 0.1, 0.2, 0.2, 0.3, 0.5)
RULE = {"hold": {"intercept": 0, "noise": NOISE}, "priors": {"slope": "normal(8, 5)"}}
MODELS = {"RW": {"model": "rescorla-wagner", "fit": {"rate": [0, 1]}, "priors": {"rate": "beta(1.5, 4)"}}}
EDGES = np.linspace(-5, 5, 401)  # of the grid's cells, in the standard scores of the two parameters
SCORES = (EDGES[1:] + EDGES[:-1]) / 2
VALUES_AT = {"rate": lambda z: stats.beta(1.5, 4).ppf(stats.norm.cdf(z)), "slope": lambda z: 8 + 5 * z}
SCORES_AT = {
    "rate": lambda value: stats.norm.ppf(stats.beta(1.5, 4).cdf(value)),
    "slope": lambda value: (value - 8) / 5,
}


def likelihoods_on_grid(table):
    """Return participants × rates × slopes."""
    means = expectations(VALUES_AT["rate"](SCORES))[:, None] * VALUES_AT["slope"](SCORES)[:, None]
    answers = table["response"].to_numpy().reshape(-1, 60)
    squares = np.square(answers).sum(1) - 2 * means @ answers.T + np.square(means).sum(2, keepdims=True)
    return np.exp(-squares / 2 / NOISE**2 - 60 * np.log(NOISE * np.sqrt(2 * np.pi))).transpose(2, 0, 1)


def assert_quantiles(row, keys, edges, weights):
    """The exact posterior has the right share below each quantile, to within four Monte Carlo standard errors."""
    below = np.r_[0, weights.cumsum() / weights.sum()]
    for key, share in zip(keys, (0.5, 0.025, 0.975), strict=True):
        found = np.interp(SCORES_AT[row["parameter"]](row[key]), edges, below)
        assert found == pytest.approx(share, abs=4 * np.sqrt(share * (1 - share) / row["ess"]))
    assert row["ess"] > 400


def assert_participants(found, posteriors, evidences, tolerance):
    rows = frame(found, "parameters")
    for (_, own), posterior in zip(rows.groupby("cell"), posteriors, strict=True):
        for (_, row), marginal in zip(own.iterrows(), (posterior.sum(1), posterior.sum(0)), strict=True):
            assert_quantiles(row, ("value", "low", "high"), EDGES, marginal)
    np.testing.assert_allclose(found.tables["fits"]["log_evidence"], np.log(evidences), rtol=0, atol=tolerance)


def test_each_persons_posterior_and_evidence_are_exact():
    table = ratings(*RATES, noise=NOISE)
    cells = np.diff(stats.norm.cdf(EDGES))
    posteriors = likelihoods_on_grid(table) * np.outer(cells, cells)
    found = fitted(table, MODELS, {"method": "bayes"}, **RULE)
    assert_participants(found, posteriors, posteriors.sum((1, 2)), tolerance=0.05)
    assert "rate ~ beta(1.5, 4) from 0 to 1" in found.methods and "group" not in found.tables
    draws = frame(found, "draws").query("participant == 'p0'")
    exact_mean = posteriors[0].sum(0) @ VALUES_AT["slope"](SCORES) / posteriors[0].sum()
    assert draws["slope"].mean() == pytest.approx(exact_mean, abs=4 * draws["slope"].sem())


def test_the_group_its_members_and_their_evidence_are_exact():
    table, spread = ratings(*RATES, noise=NOISE), 0.7
    likelihoods = likelihoods_on_grid(table)
    mean_edges, sd_edges = np.linspace(-2.5, 2.5, 81), np.linspace(0, 2.5, 26)
    means, sds = (
        each.ravel() for each in np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in (mean_edges, sd_edges)), indexing="ij")
    )
    cells = np.diff(stats.norm.cdf(EDGES, means[:, None], sds[:, None]))  # one parameter's groups × scores
    prior = stats.norm.pdf(means) * stats.norm.pdf(sds, scale=spread)
    marginals = cells @ likelihoods @ cells.T  # participants × groups of the rate × groups of the slope
    scales = marginals.max((1, 2))
    marginals /= scales[:, None, None]
    group = np.outer(prior, prior) * marginals.prod(0)
    posteriors, evidences = [], []
    for index, likelihood in enumerate(likelihoods):
        given_others = np.outer(prior, prior) * np.delete(marginals, index, 0).prod(0)
        posteriors.append(likelihood * (cells.T @ given_others @ cells))
        evidences.append(scales[index] * group.sum() / given_others.sum())

    found = fitted(table, MODELS, {"method": "hierarchical", "group_spread": spread, "draws": 2000}, **RULE)
    assert_participants(found, posteriors, evidences, tolerance=0.1)
    for (_, row), weights in zip(frame(found, "group").iterrows(), (group.sum(1), group.sum(0)), strict=True):
        assert_quantiles(row, ("median", "median_low", "median_high"), mean_edges, weights.reshape(80, 25).sum(1))
    of_slope, below = (
        frame(found, "group").iloc[1],
        np.r_[0, group.sum(0).reshape(80, 25).sum(0).cumsum() / group.sum()],
    )
    assert np.interp(of_slope["sd"] / 5, sd_edges, below) == pytest.approx(0.5, abs=2 / np.sqrt(of_slope["ess"]))
    assert of_slope["mean"] == pytest.approx(of_slope["median"])  # as its prior is normal


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("uniform", stats.uniform(0.1, 0.7)),
        ("log-uniform", stats.loguniform(0.1, 0.8)),
        ("Normal(0.2, 0.3)", stats.norm(0.2, 0.3)),
        ("lognormal(-1, 0.5)", stats.lognorm(0.5, scale=np.exp(-1))),
        ("beta(2,5)", stats.beta(2, 5)),
        (" gamma(2, 4) ", stats.gamma(2, scale=0.25)),
    ],
)
def test_a_prior_is_cut_off_at_the_bounds(text, exact):
    prior, scores = Prior.parse(text, "rate", 0.1, 0.8), np.array([-2.0, 0.0, 1.0])
    values = prior.values_at(scores)
    assert (exact.cdf(values) - exact.cdf(0.1)) / (exact.cdf(0.8) - exact.cdf(0.1)) == pytest.approx(
        stats.norm.cdf(scores)
    )
    assert list(map(prior.score_at, values)) == pytest.approx(scores, abs=1e-9)


@pytest.mark.parametrize(
    ("priors", "study", "responses", "message"),
    [
        ({"rate": "beta(2)"}, {}, {}, "takes the numbers 'a' and 'b'"),
        ({"rate": "betta(2, 2)"}, {}, {}, "Did you mean 'beta'"),
        ({"rate": "normal(0, -1)"}, {}, {}, "only a mean may be"),
        ({"rate": "normal(50, 1)"}, {}, {}, "lies outside its bounds"),
        ({"rate": "2, 5"}, {}, {}, "Write the prior of rate like"),
        ({"initial_weight": "uniform"}, {}, {}, "it is not fitted"),
        ({"rate": "uniform"}, {"method": "ml"}, {}, "would have no effect"),
        ({}, {}, {"priors": {"slope": "uniform"}}, "cannot be uniform"),
        ({}, {}, {"priors": {"lapse": "uniform"}}, "rule 'linear'"),
        ({}, {"method": "hierarchical"}, {}, "at least 3 participants"),
        ({}, {"method": "hierarchical"}, {"by": "group"}, "cannot have by"),
    ],
)
def test_a_prior_or_method_that_cannot_be_used_is_refused_before_any_fit(priors, study, responses, message):
    with pytest.raises(cogsim.InputError, match=message) as refusal:
        fitted(ratings(0.2, 0.3), {"RW": RESCORLA | {"priors": priors}}, {"method": "bayes"} | study, **responses)
    assert "Every cell" not in str(refusal.value)


def test_chains_that_are_too_short_are_reported_and_one_bad_participant_spares_the_group():
    table = ratings(*RATES)
    table.loc[2:59, "response"] = np.nan
    found = fitted(table, study={"method": "hierarchical", "draws": 20})
    assert [failure["participant"] for failure in found.failures] == ["p0"] and len(found.tables["fits"]["cell"]) == 5
    assert "Raise draws." in " ".join(found.notes) and "had not converged" in found.methods


def test_an_unusual_participant_is_scored_under_the_group_that_the_others_give():
    """Only the intercept is free, so each participant's mean residual is normal about it, and the sums are simple."""
    table = ratings(*[0.2] * 20, noise=1)
    table["response"] += np.repeat(np.r_[np.random.default_rng(7).normal(0, 0.3, 19), 6], 60)
    model, rule = {"model": "rescorla-wagner", "params": {"rate": 0.2}}, {"slope": 10, "noise": 1}
    found = fitted(table, {"RW": model}, {"method": "hierarchical"}, hold=rule, priors={"intercept": "normal(0, 5)"})
    residuals = table["response"].to_numpy().reshape(20, 60) - 10 * expectations(0.2)
    averages = residuals.mean(1)
    means, sds = np.linspace(-3, 3, 1201)[:, None], np.linspace(0.002, 5, 1250)
    given_group = stats.norm.logpdf(averages[:, None, None], means, np.sqrt(sds**2 + 1 / 60))
    joint = given_group.sum(0) + stats.norm.logpdf(means, 0, 5) + stats.norm.logpdf(sds, 0, 5)
    within = stats.norm.logpdf(residuals - averages[:, None]).sum(1) - stats.norm.logpdf(0, 0, np.sqrt(1 / 60))
    exact = within + special.logsumexp(joint) - special.logsumexp(joint - given_group, axis=(1, 2))
    assert found.tables["fits"]["log_evidence"][:19] == pytest.approx(exact[:19], abs=0.05)
    assert found.tables["fits"]["log_evidence"][19] == pytest.approx(exact[19], abs=1)


def test_the_evidence_does_not_depend_on_names_units_or_bounds_that_the_model_refuses():
    rng, bayes = np.random.default_rng(8), {"method": "bayes"}
    table = pd.DataFrame(
        {
            "size": rng.random(40),
            "category": np.arange(40) % 5,
            "response": rng.choice(5, 40, p=[0.6, 0.1, 0.1, 0.1, 0.1]),
        }
    )
    by_name = [
        table.assign(**{each: names[table[each]] for each in ("category", "response")})
        for names in (np.array(list("ABCDE")), np.array(list("EDCBA")))
    ]
    counts = np.bincount(table["response"])
    exact = special.gammaln(5) + special.gammaln(counts + 1).sum() - special.gammaln(45)
    for named in by_name:
        baseline = frame(fitted(named, {"GCM": {"model": "exemplar"}}, bayes), "baseline")
        assert baseline["baseline_total"][0] == pytest.approx(exact, abs=0.1)

    def evidence(table, highest_rate):
        model = {"model": "rescorla-wagner", "fit": {"rate": [0, highest_rate]}}
        return fitted(
            table, {"RW": model}, bayes, read={"columns": {"outcome": "continuous", "A": "continuous"}}
        ).tables["fits"]["log_evidence"][0]

    table = choices(0.3).assign(A=2)  # rates above 0.5 are unstable
    others = [evidence(table.assign(outcome=table["outcome"] * size), 0.5) for size in (0.05, 300)]
    assert [*others, evidence(table, 2)] == pytest.approx([evidence(table, 0.5)] * 3, abs=0.25)


def test_someone_who_always_gives_one_rating_is_left_out_of_the_group():
    table = ratings(*RATES)
    table.loc[:59, "response"] = 5
    found = fitted(table, study={"method": "hierarchical", "draws": 200})
    assert "Every response is the same" in found.failures[0]["error"] and len(found.failures) == 1
    assert frame(found, "group").query("parameter == 'noise'")["mean"].item() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", ["bayes", "hierarchical"])
def test_the_evidence_of_a_model_with_nothing_free_is_its_likelihood(method):
    table, models = ratings(0.2, 0.2, 0.2), {"fixed": {"model": "rescorla-wagner"}, "free": RESCORLA}
    found = fitted(table, models, {"method": method, "draws": 100}, hold={"intercept": 0, "slope": 10, "noise": 0.5})
    exact = stats.norm.logpdf(table["response"].to_numpy().reshape(3, 60), 10 * expectations(0.2), 0.5).sum(1)
    assert frame(found, "fits").query("model == 'fixed'")["log_evidence"].tolist() == pytest.approx(exact)
    assert found.notes[0].startswith("By log evidence, 'fixed' leads")

"""The posteriors of fitted parameters, alone and in a group, against sums over a grid. Every response is simulated."""

import numpy as np
import pytest
from scipy import stats

import cogsim
from cogsim.fitting.priors import Prior
from tests.studies.simulated_people import RESCORLA, expectations, fitted, frame, ratings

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
    assert found.tables["fits"]["log_evidence"] == pytest.approx(np.log(evidences), abs=tolerance)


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
    # In so small a group, taking a participant's own influence out by weighting the draws is rough.
    assert_participants(found, posteriors, evidences, tolerance=0.25)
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

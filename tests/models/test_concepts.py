import csv

import numpy as np
import pytest
from scipy import integrate, special, stats

import cogsim
from cogsim.data.domains.notations import parse_flips
from cogsim.engine.convergence import Convergence
from cogsim.engine.reporting.export import posterior_draws
from cogsim.engine.reporting.run_report import notes
from tests.harness.runs import finished

SIZE_PRIORS = {"scale": lambda s: 1 / s, "flat": lambda s: 1.0, "expected-size": lambda s: np.exp(-s / 2.5)}


def test_the_coin_matches_the_beta_distribution():
    run = finished("coin", parse_flips("HHTHHHT"), a=2.5, b=1.5)
    expected = {"ml": 5 / 7, "map": 6.5 / 9, "mean": 7.5 / 11}
    assert {key: value for key, value in run.summary().items() if key != "responses"} == pytest.approx(
        expected | {"log_evidence": special.betaln(7.5, 3.5) - special.betaln(2.5, 1.5)}
    )
    assert stats.kstest(posterior_draws(run)[0]["theta"][0], stats.beta(7.5, 3.5).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("flips", "weight", "peak"), [([1, 1], 0.5, 1), ([0], 1, 0), ([np.nan], 0.5, np.nan), ([np.nan], 1, np.nan)]
)
def test_a_peak_at_an_end_or_none(flips, weight, peak):
    np.testing.assert_equal(finished("coin", flips, a=weight, b=weight).summary()["map"], peak)


def covering(examples, place, prior):
    """Over the two ends of a side directly."""

    def mass(points):
        def density(high, low):
            return prior(high - low) / (high - low) ** len(examples)

        return integrate.dblquad(density, -np.inf, min(points), max(points), np.inf, epsabs=1e-11)[0]

    return mass([*examples, place]) / mass(examples)


@pytest.mark.parametrize("prior", SIZE_PRIORS)
def test_rectangles_match_integration_over_their_edges(prior):
    x = np.array([[1, 4], [2, 4.5], [1.5, 6], [1.2, 5], [1.7, np.nan]])
    test = np.array([[1.5, 5], [2.6, 5], [0.2, 7], [np.nan, 3]])
    run = finished("rectangle", x, inputs={"test": test}, prior=prior, sigma=2.5)
    expected = [
        np.prod(
            [
                covering(side[~np.isnan(side)], at, SIZE_PRIORS[prior])
                for side, at in zip(x.T, row, strict=True)
                if at == at
            ]
        )
        for row in test
    ]
    np.testing.assert_allclose(run.summary()["predictions"], expected, rtol=1e-5)
    drawn = posterior_draws(run, 40_000)[0]
    held = ((drawn["low"][0, :, None] <= test) & (test <= drawn["high"][0, :, None]) | np.isnan(test)).all(2)
    np.testing.assert_allclose(held.mean(0), expected, atol=0.011)
    edge = np.nanmax(x, 0) + np.diag(run.summary()["extent"])
    at_the_edge = finished("rectangle", x, inputs={"test": edge}, prior=prior, sigma=2.5).summary()["predictions"]
    np.testing.assert_allclose(at_the_edge, 0.5, rtol=1e-7)


def test_one_example_generalises_only_with_an_expected_size():
    test = {"test": [[3.0]]}
    sized = finished("rectangle", [[1.0]], inputs=test, prior="expected-size", sigma=2.5).summary()["predictions"]
    assert sized[0] == pytest.approx(special.expn(2, 2 / 2.5))
    improper = finished("rectangle", [[1.0]], inputs=test)
    assert np.isnan(improper.summary()["predictions"]).all() and "improper" in notes(improper, Convergence())[-1]


@pytest.mark.parametrize("examples", [[16], [60, 52, 57], [16, 8, 2, 64], [7, 7]])
def test_the_number_game_matches_a_sum_over_sets(examples):
    everything = range(1, 101)
    rules = [{n for n in everything if n % 2}, {n * n for n in range(1, 11)}, {1, 8, 27, 64}]
    rules += [{n for n in everything if n > 1 and all(n % d for d in range(2, n))}]
    rules += [set(range(k, 101, k)) for k in range(2, 13)] + [set(range(d, 101, 10)) for d in range(1, 10)]
    rules += [{k**p for p in range(1, 8)} & set(everything) for k in range(2, 11)]
    intervals = [set(range(a, b + 1)) for a in everything for b in range(a, 101)]
    erlang = np.array([len(h) * np.exp(-len(h) / 7) for h in intervals])
    prior = np.r_[np.full(len(rules), 0.6 / len(rules)), 0.4 * erlang / erlang.sum()]
    joint = prior * [(h >= set(examples)) / len(h) ** len(examples) for h in rules + intervals]
    summary = finished("number-game", examples, rules=0.6, sigma=7).summary()
    expected = joint @ [[n in h for n in everything] for h in rules + intervals] / joint.sum()
    np.testing.assert_allclose(summary["predictions"], expected, atol=1e-12)
    assert summary["log_evidence"] == pytest.approx(np.log(joint.sum()))


def test_the_number_game_follows_all_240_of_peoples_ratings(real_data):
    with (real_data / "people" / "tenenbaum_number_game.csv").open() as file:
        rows = list(csv.DictReader(file))
    runs = {each: finished("number-game", list(map(int, each.split()))) for each in {row["examples"] for row in rows}}
    ours = [runs[row["examples"]].summary()["predictions"][int(row["probe"]) - 1] for row in rows]
    assert len(rows) == 240 and np.corrcoef(ours, [float(row["mean_rating"]) for row in rows])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("model", "data"), [("coin", [1, 0, 2]), ("number-game", [3, 4, 101]), ("number-game", [1, 2, 2.5])]
)
def test_a_cell_that_makes_no_sense_is_named(model, data):
    with pytest.raises(cogsim.InputError, match="row 3"):
        cogsim.start(model, data)


def test_a_first_flip_unlike_the_rest_is_no_heading(tmp_path):
    (tmp_path / "flips.csv").write_text("T\nH\nH\nH\n")
    for flips in (tmp_path / "flips.csv", list("THHH")):
        assert finished("coin", flips).summary()["ml"] == 0.75


def test_a_rectangle_refuses_labelled_examples(tmp_path):
    (tmp_path / "both.csv").write_text("x,y,member\n1.5,2,1\n9,9.5,0\n")
    with pytest.raises(cogsim.InputError, match="positive examples only"):
        cogsim.start("rectangle", cogsim.read(tmp_path / "both.csv", columns={"member": "label"}))

from dataclasses import replace
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy import stats

import cogsim
from cogsim import compiled
from cogsim.data.domains.choices import blank_pairs
from cogsim.engine.run import Run
from cogsim.models.choice.elimination_by_aspects import eliminate_by_aspects, set_choice_probabilities
from cogsim.studies.replications.replication import example
from tests.harness.enumeration import assert_samples_from
from tests.models.test_feature_variants import columns_sampled
from tests.models.test_features import log_ibp

WINS = np.array([[0, 5, 1], [2, 0, 2], [4, 6, 0]])
PAIRS = blank_pairs().with_cells(slice(None), slice(None), WINS)


def sampled(setup, sweeps):
    run = Run(setup)
    run.sweep(sweeps)
    return run.summary()


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("name", "deviance", "weights"),
    [
        ("celebrities-alone", 78.22, [1, 0.613, 0.481, 0.315, 0.193, 0.327, 0.265, 0.495, 0.682]),
        ("celebrities", 30.17, [1, 0.542, 0.393, 0.180, 0.073, 0.179, 0.164, 0.416, 0.640, 0.320, 0.245, 0.255]),
    ],
)
def test_the_celebrities_likeliest_weights(name, deviance, weights):
    summary = sampled(example("aspects", name), 2)
    assert summary["deviance"] == pytest.approx(deviance, abs=0.005)
    np.testing.assert_allclose(summary["weights"], weights, atol=0.0006)


def test_given_aspects_match_importance_sampling_from_the_prior():
    has, rng = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]]), np.random.default_rng(0)
    a, b, c, both = rng.exponential(size=(4, 400_000))
    chances = 0.9 * np.array([a / (a + b), (a + both) / (a + both + c), (b + both) / (b + both + c)]) + 0.05
    masses = stats.binom.pmf([[5], [1], [2]], [[7], [5], [8]], chances).prod(0)
    total = a + b + c + both
    first_of_three = 0.9 * (a + both * a / (a + b)) / total + 0.1 / 3
    run = cogsim.start("aspects", PAIRS, lapse=0.1, inputs={"aspects": has, "test": [[1, 1, 1]], "held-out": PAIRS})
    run.sweep(40_000)
    summary, mean = run.summary(), lambda values: values @ masses / masses.sum()
    np.testing.assert_allclose(summary["choice_probabilities"][np.triu_indices(3, 1)], mean(chances), atol=0.005)
    assert summary["weight_shares"][3] == pytest.approx(mean(both / total), abs=0.005)
    assert summary["predictions"][0, 0] == pytest.approx(mean(first_of_three), abs=0.005)
    assert summary["log_predictive"][0, 1] == pytest.approx(np.log(mean(stats.binom.pmf(5, 7, chances[0]))), abs=0.02)


def test_choices_that_are_played_out_follow_the_recursion():
    rng = np.random.default_rng(0)
    has, weights = np.c_[np.eye(5), rng.random((5, 4)) < 0.5] > 0, rng.exponential(size=9)
    offered = np.arange(5) > 0
    played = np.mean(
        [list(eliminate_by_aspects(has, weights, offered, rng))[-1].remaining for _ in range(3000)], axis=0
    )
    np.testing.assert_allclose(
        played, set_choice_probabilities(has, weights[None], np.zeros(1), offered[None])[0], atol=0.03
    )


@pytest.mark.parametrize("tree", [None, "(A:1,B:1,C:1);"], ids=["plain", "star"])
def test_latent_aspects_match_enumeration_and_a_star_is_the_plain_prior(tree, tmp_path):
    rng, exact = np.random.default_rng(0), {}
    for count in range(6):
        weights = rng.exponential(size=(4000, count))
        for columns in combinations_with_replacement(list(product((0, 1), repeat=3))[1:], count):
            z, fit = np.reshape(columns, (-1, 3)).T, 1.0
            for a, b in ((0, 1), (0, 2), (1, 2)):
                ahead, behind = weights @ (z[a] > z[b]) + 1e-200, weights @ (z[b] > z[a]) + 1e-200
                chance = 0.7 * ahead / (ahead + behind) + 0.15
                fit = fit * chance ** WINS[a, b] * (1 - chance) ** WINS[b, a]
            exact[columns] = log_ibp(columns, 0.4) + np.log(fit.mean())
    inputs = {"tree": written(tmp_path / "star.nwk", tree)} if tree else {}
    run = cogsim.start("latent-aspects", PAIRS, chains=2, alpha=0.4, lapse=0.3, split_merge=5, inputs=inputs)
    assert_samples_from(columns_sampled(run, 12_000), exact)


@pytest.mark.parametrize("items", [2, 9, 100])
def test_the_quadrature_gives_a_stars_columns_their_closed_form(items):
    star = compiled.priors.feature_priors.tree_prior(items, np.full(items, items), np.ones(items))
    own = compiled.priors.ibp.uncounted_ownership(np.triu(np.ones((items, items), dtype=np.uint8)))
    for k in {0, items // 2, items - 1}:
        assert star.log_column_intensity(own, k, -1, 0) == pytest.approx(
            compiled.priors.ibp.log_column_factor(k + 1, items, 1.0), abs=1e-8
        )
    assert star.total_intensity == pytest.approx(np.sum(1 / np.arange(1, items + 1)))


def test_a_dollar_decides_within_a_city_and_not_between_which_one_weight_each_cannot_fit():
    setup = example("latent-aspects", "paris-rome")
    chances = sampled(setup, 1000)["choice_probabilities"]
    assert chances[1, 0] > 0.95 < chances[3, 2] and np.abs(chances[:2, 2:] - 0.5).max() < 0.07
    alone = cogsim.start("aspects", setup.data)
    alone.sweep(2)
    assert alone.summary()["deviance"] > 100


def test_no_chain_loses_the_celebrities_aspects_on_its_way_in():
    summary = sampled(replace(example("latent-aspects", "celebrities"), chains=8), 20)
    assert summary["k_posterior"][:4].sum() == 0 and summary["deviance"] < 78  # which one aspect each gives


def test_options_are_matched_by_name_in_any_order(tmp_path):
    counts = written(tmp_path / "a.csv", ",Oslo,New.York,Rome\nNew York,1,,5\nRome,2,2,\nOslo,,4,6\n")
    tree = written(tmp_path / "a.nwk", "(oslo:1,\n (Rome:0.333,New_York:0.333):0.667);\n")
    run = cogsim.start("latent-aspects", counts, inputs={"tree": tree})
    np.testing.assert_array_equal(run.algorithm.wins, WINS)
    parents = run.algorithm.tree[0]
    new_york, rome, oslo = parents[parents[:3]]
    assert new_york == rome != oslo


@pytest.mark.parametrize(
    "text",
    [
        "drink;a;b;c\na;-;5;1\nb;2;-;2\nc;4;6;-",
        "a,b,c,who\n0,5,1,a\n2,0,2,b\n4,6,0,c",
        ",10,20,30\n10,0,5,1\n20,2,0,2\n30,4,6,0",
        '"",a,b,c\n"1",0,5,1\n"2",2,0,2\n"3",4,6,0',
        "a,b,c\nx,5,1\n2,x,2\n4,6,x",
    ],
)
def test_counts_are_read_as_people_write_them(tmp_path, text):
    np.testing.assert_array_equal(cogsim.start("aspects", written(tmp_path / "a.csv", text)).algorithm.wins, WINS)


@pytest.mark.parametrize(
    ("counts", "role", "text", "words"),
    [
        (",a,b\na,0,.3\nb,.7,0", None, "", "must count choices"),
        (",a,b\na,0,3\nb,,0", None, "", "opposite cell"),
        (",a,b,c\na,0,3,1\nb,1,0,2", None, "", "2 rows and 3 columns"),
        (",a,c\na,0,3\nb,1,0", None, "", "'b' cannot be found"),
        (",a,b\na,0,3\nb,1,0", "aspects", ",x,y\na,1,1\nb,1,0", "'b' was chosen over 'a'"),
        (",a,b\na,0,3\nb,1,0", "tree", "(a:1,b:2);", "'b' is at depth 2"),
        (",a,b\na,0,3\nb,1,0", "tree", "(a,b);", "no lengths"),
        (",a,b\na,0,3\nb,1,0", "tree", "(a:1,b:1", "cannot be read as a tree"),
        (",a,b\na,0,3\nb,1,0", "tree", "(a:1,c:1);", "'c' is no option"),
    ],
)
def test_slips_are_refused_by_name(tmp_path, counts, role, text, words):
    inputs = {role: written(tmp_path / ("b.nwk" if role == "tree" else "b.csv"), text)} if role else {}
    with pytest.raises(cogsim.InputError, match=words):
        cogsim.start(
            "latent-aspects" if role == "tree" else "aspects", written(tmp_path / "a.csv", counts), inputs=inputs
        )

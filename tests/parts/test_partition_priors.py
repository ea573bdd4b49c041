"""Every prior over partitions, with every kind of column and every algorithm, against enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.compiled.priors import partition
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.run import Run
from cogsim.models import find
from cogsim.parts.partition_priors import HYPERPRIORS, ChineseRestaurantProcess, concentration, prior_of
from cogsim.studies.cross_validation import AveragedSummary, scoring_of
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import by_quadrature, log_crp, partitions, relabelled, table
from tests.models.reference.partition_priors import FAMILIES, log_joint, log_joints, log_prior
from tests.parts.compositions import FEW_PROBLEMS, PRIORS, PROBLEMS

every_problem = pytest.mark.parametrize("problem", long_except(PROBLEMS, *FEW_PROBLEMS))


def to_the_end(setup):
    run = Run(setup)
    run.sweep()
    return run.summary()


def sampled(setup, sweeps=12_000):
    run = Run(setup)
    run.sweep(sweeps + 100)
    summary = run.summary(burn=100)
    return [list(map(relabelled, chain.tolist())) for chain in summary.sample.draws["assignment"]], summary


def evidence(joints):
    return logsumexp(list(joints.values()))


def coassignment_of(joints):
    labels = np.array(list(joints))
    return np.tensordot(softmax(list(joints.values())), labels[:, :, None] == labels[:, None, :], 1)


def with_next_row(problem):
    """Return a test row, and the data with that row at the end, a median gap after the last."""
    row = problem.data.values[[0]].copy()
    for index, column in enumerate(problem.data.columns):
        if column.kind == "time":
            times = problem.data.values[:, index]
            row[0, index] = times[-1] + np.median(np.diff(times))
    return {"test": replace(problem.data, values=row)}, problem.data.with_new_rows(row)


def test_the_reference_priors_sum_to_one_and_give_known_values():
    for prior in PRIORS:
        assert logsumexp([log_prior(each, prior) for each in partitions(4)]) == pytest.approx(0, abs=1e-9)
    assert np.exp(log_prior((0, 1, 2, 3), "pitman-yor")) == pytest.approx(1.5 * 2 * 2.5 / (2 * 3 * 4))
    assert np.exp(log_prior((0, 0, 0, 0), "sticky", stickiness=2.0)) == pytest.approx(3 / 4 * 4 / 5 * 5 / 6)


def test_the_crps_closed_forms_are_the_products_of_its_weights():
    prior = ChineseRestaurantProcess(concentration("alpha", "α", 0.8)).compiled_alone()
    for each in partitions(5):
        assert partition.log_probability(prior, np.bincount(each)) == pytest.approx(log_crp(each, 0.8))
    before, after = log_crp((0, 0, 1), 0.8), log_crp((0, 0, 1, 0, 0), 0.8)
    assert prior.log_predictive_block(2, 3, 2) == pytest.approx(after - before)


@every_problem
def test_the_exact_sum_and_the_particles_match_enumeration(problem):
    joints = log_joints(*problem)
    inputs, longer = with_next_row(problem)
    log_predictive = evidence(log_joints(longer, *problem[1:])) - evidence(joints)
    for algorithm, tolerance in (("exact", 1e-9), ("particle", 0.03)):
        summary = to_the_end(replace(problem.setup(algorithm=algorithm, particles=20_000), inputs=inputs))
        np.testing.assert_allclose(summary["coassignment"], coassignment_of(joints), atol=tolerance)
        assert summary["log_evidence"] == pytest.approx(evidence(joints), abs=tolerance)
        assert summary["log_predictive"][0] == pytest.approx(log_predictive, abs=tolerance)


@every_problem
def test_local_map_takes_the_most_probable_cluster_given_its_earlier_choices(problem):
    chosen = ()
    while len(chosen) < len(problem.data):
        options = [(*chosen, k) for k in range(max(chosen, default=-1) + 2)]
        chosen = max(options, key=lambda labels: log_joint(labels, *problem))
    assert tuple(to_the_end(problem.setup(algorithm="local-map"))["partition"]) == chosen


@pytest.mark.samplers
@every_problem
def test_gibbs_samples_the_enumerated_posterior(problem):
    joints = log_joints(*problem)
    inputs, longer = with_next_row(problem)
    chains, summary = sampled(replace(problem.setup(split_merge=3), inputs=inputs))
    assert_samples_from(chains, joints)
    log_predictive = evidence(log_joints(longer, *problem[1:])) - evidence(joints)
    assert summary["log_predictive"][0] == pytest.approx(log_predictive, abs=0.03)
    if problem.of_prior["prior"] != "learn":
        assert summary.sample.traces["log_joint"][0, -1] == pytest.approx(joints[chains[0][-1]])


@pytest.mark.parametrize("prior", long_except(PRIORS[1:5], "temporal"))
@pytest.mark.parametrize("moves", long_except([0, 60], 0))
def test_each_kind_of_move_is_right_by_itself(prior, moves):
    problem = PROBLEMS[f"{prior}-count"]
    assert_samples_from(sampled(problem.setup(split_merge=moves))[0], log_joints(*problem))


LEARNT = {
    "discount": "pitman-yor",
    "components": "finite",
    "gamma": "finite",
    "stickiness": "sticky",
    "decay": "temporal",
}


@pytest.mark.parametrize("name", long_except(list(LEARNT), "stickiness"))
def test_a_priors_parameter_is_learnt(name):
    data, of_prior, of_columns = PROBLEMS[f"{LEARNT[name]}-categorical"]
    of_prior = of_prior | {"alpha": 0.7}
    hyperprior, deviations = HYPERPRIORS[name], np.linspace(-3.5, 3.5, 15 if name == "components" else 29)[1:-1]
    odds = np.exp(hyperprior.centre + hyperprior.spread * deviations)
    values = odds / (1 + odds) if name == "discount" else odds
    joints, _ = by_quadrature(
        lambda x: log_joints(data, of_prior | {name: x}, of_columns), values, -(deviations**2) / 2
    )
    evidences = np.array([evidence(log_joints(data, of_prior | {name: x}, of_columns)) for x in values])
    chains, summary = sampled(PROBLEMS[f"{LEARNT[name]}-categorical"].setup(alpha=0.7, **{name: "learn"}))
    assert_samples_from(chains, joints)
    expected = softmax(evidences - deviations**2 / 2) @ np.log(values)
    assert np.log(summary.sample.traces[name]).mean() == pytest.approx(expected, abs=0.05 * hyperprior.spread)


@pytest.mark.parametrize("prior", long_except(["pitman-yor", "sticky", "temporal", "learn"], "temporal"))
def test_the_exact_sum_integrates_alpha_out(prior):
    data, of_prior, of_columns = problem = PROBLEMS[f"{prior}-count"]
    logs = np.linspace(-12, 3.5, 32)
    joints, mean = by_quadrature(
        lambda alpha: log_joints(data, of_prior | {"alpha": alpha}, of_columns), np.exp(logs), logs - np.exp(logs)
    )
    summary = to_the_end(problem.setup(algorithm="exact", alpha="learn"))
    assert (summary["alpha"], summary["log_evidence"]) == pytest.approx((mean, evidence(joints)), rel=1e-3)


def test_every_algorithm_gives_the_familys_posterior_and_its_view_follows_the_items():
    data, of_prior, of_columns = problem = PROBLEMS["learn-count+continuous"]

    def exact(items):
        rows = data.with_rows(np.arange(items))
        return softmax([evidence(log_joints(rows, of_prior | {"prior": each}, of_columns)) for each in FAMILIES])

    for algorithm, tolerance in (("exact", 1e-9), ("particle", 0.01), ("gibbs", 0.02)):
        run = Run(problem.setup(algorithm=algorithm, particles=10_000))
        run.sweep(8000)
        found = run.summary()["prior_posterior"]
        np.testing.assert_allclose([found[each] for each in FAMILIES], exact(5), atol=tolerance)
        curves = np.array([mark.y for mark in run.figure("families").legend])
        for items in (5,) if algorithm == "gibbs" else (2, 4, 5):
            np.testing.assert_allclose(curves[:, items], exact(items), atol=tolerance)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([10, 10, 10], [0.411, 0.008, 0.581]),
        ([100, 100, 100], [0.083, 0.000, 0.917]),
        ([20, 5, 2, 1, 1, 1], [0.404, 0.559, 0.038]),
        ([12, 3, 2, *[1] * 13], [0.000, 0.998, 0.002]),
    ],
)
def test_a_few_large_clusters_suggest_a_finite_domain_and_many_lone_items_do_not(sizes, expected):
    prior = prior_of(find("mixture").params(prior="learn"))
    np.testing.assert_allclose(prior.family_probabilities(np.array(sizes)), expected, atol=6e-4)


@pytest.mark.parametrize("prior", PRIORS[:5])
def test_draws_from_the_prior_and_its_restaurant_have_its_own_probabilities(prior):
    settings = PROBLEMS[f"{prior}-count"].of_prior
    exact = {each: log_prior(each, **settings) for each in partitions(4)}
    declared = prior_of(find("mixture").params.parse(settings), table(("count", [0, 0, 0, 0])))
    rng, compiled_once = np.random.default_rng(1), declared.compiled()
    draws = np.zeros((4000, 4), dtype=np.int32)
    for draw in draws:
        if declared.exchangeable:
            partition.draw_partition(compiled_once, draw, rng)
        else:
            draw[:] = declared.draw(4, rng)
    assert_samples_from([list(map(tuple, draws.tolist()))], exact)

    run = finished("partition-prior", customers=4, draws=20_000, **settings)
    k_exact = np.bincount([len(set(each)) for each in exact], np.exp(list(exact.values())))
    np.testing.assert_allclose(run.summary()["k_exact"], k_exact, atol=1e-9)
    np.testing.assert_allclose(run.summary()["k_drawn"], k_exact, atol=0.015)
    shown = tuple(run.summary()["partition"].tolist())
    joining = [log_prior((*shown, k), **settings) - exact[shown] for k in range(max(shown) + 2)]
    texts = run.figure("restaurant").text
    assert all(f"P(join) {chance:.2f}" in texts for chance in np.exp(joining) if chance >= 0.01)
    assert ("weight" in texts) == (prior != "crp")


def test_the_arithmetic_of_a_gibbs_step_scores_the_whole_sequence():
    problem = PROBLEMS["sticky-count"]
    run = Run(problem.setup())
    run.step()
    before = run.chain.current.state.compiled.assignment.tolist()
    decision = run.step()
    options = [max(before) + 1 if group is None else group for group in decision.groups]
    log_priors = [log_prior(relabelled([before[0], k, *before[2:]]), **problem.of_prior) for k in options]
    np.testing.assert_allclose(decision.table[:, 0], softmax(log_priors))
    assert "plus s if it has the last" in decision.legend


@pytest.mark.parametrize(("algorithm", "tolerance"), [("exact", 1e-9), ("particle", 0.03), ("gibbs", 0.03)])
def test_under_a_prior_that_needs_order_a_row_is_held_out_in_its_place(algorithm, tolerance):
    data, of_prior, of_columns = problem = PROBLEMS["temporal-count"]
    held_out = np.array([1, 3])

    def summarise(setup):
        run = Run(setup)
        run.sweep(8000)
        return AveragedSummary([run.summary()])

    def evidence_without(rows):
        return evidence(log_joints(data.with_cells(*np.ix_(rows, [0, 2]), np.nan), of_prior, of_columns))

    setup = problem.setup(algorithm=algorithm, particles=20_000)
    expected = [evidence_without([other]) - evidence_without(held_out) for other in held_out[::-1]]
    np.testing.assert_allclose(scoring_of(setup).scores(setup, held_out, summarise), expected, atol=tolerance)


@pytest.mark.parametrize("algorithm", ["local-map", "particle", "gibbs"])
def test_with_almost_no_stickiness_correlated_rows_that_are_held_out_score_about_as_under_the_crp(algorithm):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 1)) + 0.2 * rng.normal(size=(90, 2)) + 12 * rng.integers(3, size=(90, 1)) * [1, -1]
    data, held_out = table(("continuous", x[:, 0]), ("continuous", x[:, 1])), np.arange(4, 90, 9)

    def summarise(setup):
        run = Run(setup)
        run.sweep(400)
        assert run.chains.resolved_params()["covariance"] != "diagonal"
        return AveragedSummary([run.unchecked_summary])

    crp = cogsim.start("mixture", data, algorithm=algorithm).setup
    sticky = crp.changed({"prior": "sticky", "stickiness": 1e-9})
    expected, scores = (scoring_of(each).scores(each, held_out, summarise) for each in (crp, sticky))
    np.testing.assert_allclose(scores, expected, atol=0.3)  # one pass gives each empty row to a cluster, by its size


@pytest.mark.parametrize(("algorithm", "tolerance"), [("exact", 1e-9), ("particle", 0.02), ("gibbs", 0.02)])
def test_an_empty_row_is_summed_out_under_full_covariance(algorithm, tolerance):
    data = table(("continuous", [0.5, 1, np.nan, 2, -3]), ("continuous", [3, 1, np.nan, 1, 0]))
    settings = {"covariance": "full", "sigma0": 1.0, "mu0": 0.0}
    expected = finished("mixture", data.without_rows([2]), algorithm="exact", **settings).summary()["coassignment"]
    run = cogsim.start("mixture", data, algorithm=algorithm, particles=20_000, **settings)
    run.sweep(8000)
    others = np.ix_([0, 1, 3, 4], [0, 1, 3, 4])
    np.testing.assert_allclose(run.summary()["coassignment"][others], expected, atol=tolerance)


def test_a_chain_over_many_repeated_trials_starts_under_a_prior_that_needs_order():
    data = table(("continuous", np.random.default_rng(0).normal(size=700) + 20 * (np.arange(700) >= 350)))
    run = cogsim.start("mixture", data, prior="sticky", blocks=3, shuffle=1, chains=1)
    assignment = run.chain.checkpoint().latent_state["assignment"]
    is_high = run.algorithm.data.values[:, 0] > 10
    assert len(assignment) == 2100 and np.isin(assignment[is_high], assignment[~is_high]).mean() < 0.05


def test_dates_are_counted_in_days(tmp_path):
    (tmp_path / "a.csv").write_text("x,when\n0,2024-02-28\n1,2024/03/01\n1,2024-03-01 12:00\n0,2024-03-11\n")
    dated = cogsim.read(tmp_path / "a.csv", columns={"when": "time"})
    numbered = table(("categorical", [0, 1, 1, 0]), ("time", [0, 2, 2.5, 12]))
    first, second = (finished("mixture", each, prior="temporal", algorithm="exact") for each in (dated, numbered))
    assert first.summary()["log_evidence"] == pytest.approx(second.summary()["log_evidence"])


@pytest.mark.parametrize(
    "text", ["when,y\n2020-01-01,1\n2020-07-02,3\n2022-01-01,2\n", "when,y\n2020,1\n2020.5,3\n2022,2\n"]
)
def test_the_time_of_a_series_is_a_functions_x_in_years(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    run = cogsim.start("gp", cogsim.read(tmp_path / "a.csv", columns={"when": "time"}))
    np.testing.assert_allclose(run.algorithm.x[:, 0], [2020, 2020.5, 2022], atol=2 / 365)


POINTS = table(("continuous", [0.5, 1, 2]), ("continuous", [3, 1, 1]))


@pytest.mark.parametrize(
    ("model", "params", "reason"),
    [
        ("irm", {"prior": "sticky"}, "depends on the items' order"),
        ("crosscat", {"prior": "temporal"}, "depends on the items' order"),
        ("crosscat", {"column_kinds": "c1=time"}, "no use for a column of time"),
        ("mixture", {"prior": "pitman-yor", "discount": "learn", "algorithm": "exact"}, "exact cannot learn discount"),
        ("mixture", {"prior": "sticky", "stickiness": "learn", "algorithm": "particle"}, "cannot learn stickiness"),
        ("mixture", {"alpha": -0.1}, "alpha must be above 0"),
        ("mixture", {"prior": "learn", "alpha": 0}, "alpha must be above 0"),
        ("mixture", {"prior": "pitman-yor", "alpha": -0.5}, "above −discount"),
        (
            "mixture",
            {"prior": "temporal", "column_kinds": "c1=time"},
            "row 2 of column 'c1' holds 1, which is not later",
        ),
        ("mixture", {"prior": "temporal", "column_kinds": "c0=time", "blocks": 2}, "cannot be repeated"),
        ("mixture", {"column_kinds": "c0=time, c1=time"}, "only a column of time"),
        ("mixture", {"column_kinds": "c0=count"}, "holds 0.5, but a count"),
        ("mixture", {"column_kinds": "c2=count"}, "no column called 'c2'"),
        ("mixture", {"column_kinds": "c0=poisson"}, "no kind of column called 'poisson'"),
    ],
)
def test_what_cannot_be_combined_is_refused_with_the_reason(model, params, reason):
    with pytest.raises(cogsim.InputError, match=reason):
        cogsim.start(model, POINTS, **params)


def test_whole_numbers_are_counts_only_if_the_user_says_so_and_either_way_of_saying_it_gives_the_same():
    values, settings = [0, 11, 0, 9, 3], {"algorithm": "exact", "sigma0": 2.0}
    plain = finished("mixture", np.c_[values], **settings)
    declared = finished("mixture", table(("count", values)), **settings)
    by_parameter = finished("mixture", table(("continuous", values)), column_kinds="c0=count", **settings)
    assert declared.summary()["log_evidence"] == by_parameter.summary()["log_evidence"]
    assert plain.summary()["log_evidence"] != pytest.approx(declared.summary()["log_evidence"], abs=0.1)
    assert "'c0' was Poisson" in methods(by_parameter) and "Poisson" not in methods(plain)


def test_a_prior_can_be_changed_during_a_run_from_a_negative_alpha_to_a_learnt_one():
    run = Run(PROBLEMS["pitman-yor-count"].setup(alpha=-0.2))
    for changes in ({"prior": "temporal", "alpha": "learn", "decay": 0}, {"decay": "learn"}, {"prior": "learn"}, {}):
        run.sweep(5)
        assert np.isfinite(run.unchecked_summary.sample.traces["log_joint"]).all()
        run.set(**changes)

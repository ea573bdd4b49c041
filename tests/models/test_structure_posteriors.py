"""The structure models' samplers, checked against exact posteriors that are found by enumerating every state."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.data.columns import Column
from cogsim.engine.convergence import Convergence
from cogsim.engine.reporting import run_report
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import assert_same_run
from tests.models.reference import structures as exact
from tests.models.reference.mixture import by_quadrature, log_block, relabelled, table
from tests.models.reference.structures import evidence, listing, matrix, summed

NAN = np.nan
GAUSSIAN = {"mu0": 0.2, "kappa0": 0.4, "nu0": 3.0, "sigma0": 0.8}
LOGS = np.linspace(-7, 3, 31)  # a grid for log α, on which a Gamma(1, 1) prior has the log density LOGS - e^LOGS


def sampled(model, data, sweeps=12_000, **settings):
    """Run two chains, untempered, and return their results after a burn-in of 100 sweeps."""
    run = cogsim.start(model, data, chains=2, temperatures=1, **settings)
    run.sweep(sweeps + 100)
    return run.summary(100)


def states_in(summary, state_of, *names):
    """Return a list of hashable states for each chain, made by passing the named draws to `state_of`."""
    draws = summary.sample.draws
    return [list(map(state_of, *(draws[name][chain].tolist() for name in names))) for chain in range(2)]


def assert_log_joints(summary, chains, log_joints):
    """Check that the first chain's first 300 recorded log joints are those of the states that it was in."""
    np.testing.assert_allclose(summary.sample.draws["log_joint"][0, :300], [log_joints[s] for s in chains[0][:300]])


LINKS = np.array([[1, 1, 0], [1, NAN, 0], [0, 0, 1], [0, 1, 1]])
SQUARE = np.array([[1, 1, 0, 0], [1, NAN, 0, 1], [1, 1, 1, 0], [0, 0, 1, 0]])
COUNTS = np.array([[4, 0], [3, 1], [NAN, 5], [0, 2.0]])
CUBE = np.array([[[1, 0], [1, 0], [0, 1]], [[1, 0], [NAN, 0], [0, 1]], [[0, 0], [0, 1], [1, 1]]])
ALL_ONE_TYPE = np.random.default_rng(1).integers(0, 3, (3, 3, 3)).astype(float)
RELATIONS = {
    "two types": (matrix(LINKS, "abcd", "xyz"), {}, [(LINKS, (0, 1))]),
    "one type": (matrix(SQUARE[:, ::-1], "abcd", "dcba"), {"same_type": True}, [(SQUARE, (0, 0))]),
    "three axes": (listing(CUBE, "abc", "abc", "xy"), {}, [(CUBE, (0, 0, 1))]),
    "one type thrice": (listing(ALL_ONE_TYPE, "abc", "abc", "abc"), {}, [(ALL_ONE_TYPE, (0, 0, 0))]),
    "with counts": (
        matrix(SQUARE, "abcd", "abcd"),
        {"same_type": True, "inputs": {"relation": matrix(COUNTS[::-1], "dcba", "xy")}},
        [(SQUARE, (0, 0)), (COUNTS, (0, 1))],
    ),
}


def irm_state(rows, others):
    """Return an IRM draw as the reference has it: a partition of each of its one or two types."""
    return (relabelled(rows), relabelled(others)) if others else (relabelled(rows),)


@pytest.mark.parametrize("split_merge", long_except([0, 8], 8))
@pytest.mark.parametrize("problem", long_except(list(RELATIONS), "three axes", "with counts"))
def test_irm_samples_the_exact_posterior(problem, split_merge):
    (data, settings, relations), prior = RELATIONS[problem], {"alpha": 1.3, "beta": 0.4, "shape": 1.5, "mean": 2.5}
    summary, log_joints = (
        sampled("irm", data, split_merge=split_merge, **settings, **prior),
        exact.irm(relations, **prior),
    )
    assert_samples_from(chains := states_in(summary, irm_state, "assignment", "others"), log_joints)
    assert_log_joints(summary, chains, log_joints)


def test_irm_predicts_a_missing_link_and_a_missing_count():
    (data, settings, (links, counts)), prior = RELATIONS["with counts"], {"alpha": 1.3, "beta": 0.4, "mean": 2.0}
    summary, whole = sampled("irm", data, **settings, **prior), evidence(exact.irm([links, counts], **prior))
    linked = evidence(exact.irm([(np.nan_to_num(SQUARE, nan=1), (0, 0)), counts], **prior))
    counted = [evidence(exact.irm([links, (np.nan_to_num(COUNTS, nan=n), (0, 1))], **prior)) for n in range(30)]
    assert summary["predictions"][1, 1] == pytest.approx(np.exp(linked - whole), abs=0.01)
    assert summary["relation_predictions"][2, 0] == pytest.approx(
        np.exp(np.array(counted) - whole) @ np.arange(30), abs=0.03
    )


@pytest.mark.long
@pytest.mark.parametrize(("name", "centre", "spread"), [("alpha", 0, 0), ("beta", np.log(0.3), 1.5), ("shape", 0, 1)])
def test_irm_learns_a_hyperparameter(name, centre, spread):
    (data, settings, relations), prior = (
        RELATIONS["with counts"],
        {"alpha": 1.3, "beta": 0.4, "shape": 1.5, "mean": 2.5},
    )
    steps = np.linspace(-3.4, 3.4, 35)  # the midpoints of equal steps, up to the prior's cut-off at 3.5
    logs, density = (centre + spread * steps, -(steps**2) / 2) if spread else (LOGS, LOGS - np.exp(LOGS))
    log_joints, mean = by_quadrature(lambda v: exact.irm(relations, **prior | {name: v}), np.exp(logs), density)
    summary = sampled("irm", data, 40_000, **settings, **prior | {name: "learn"})
    assert_samples_from(states_in(summary, irm_state, "assignment", "others"), log_joints)
    assert summary[name] == pytest.approx(mean, rel=0.05)


MIXED = table(("categorical", [0, 0, 1, NAN]), ("continuous", [-1.2, NAN, 1.4, 1.1]), ("categorical", [0, 2, 1, 1]))
CROSSCAT_PRIOR = {"alpha": 1.2, "alpha_views": 0.8, "beta": 0.3, **GAUSSIAN}


def crosscat_state(views, partitions):
    """Return a CrossCat draw as the reference has it: the columns' partition, and the rows' for each view."""
    return relabelled(views), tuple(relabelled(partitions[view]) for view in dict.fromkeys(views))


def assert_crosscat_marginals(chains, log_joints):
    """Compare two marginals, since the states are too many: the views with the first's rows, and with the last's."""
    for key in (lambda s: (s[0], s[1][0]), lambda s: (s[0], s[1][-1])):
        assert_samples_from([list(map(key, chain)) for chain in chains], summed(log_joints, key))


@pytest.mark.parametrize("split_merge", long_except([0, 12], 12))
def test_crosscat_samples_the_exact_posterior(split_merge):
    summary, log_joints = (
        sampled("crosscat", MIXED, split_merge=split_merge, **CROSSCAT_PRIOR),
        exact.crosscat(MIXED, **CROSSCAT_PRIOR),
    )
    assert_crosscat_marginals(chains := states_in(summary, crosscat_state, "column_views", "partitions"), log_joints)
    assert_log_joints(summary, chains, log_joints)


@pytest.mark.long
@pytest.mark.parametrize("name", ["alpha", "alpha_views"])
def test_crosscat_learns_a_concentration(name):
    at = lambda value: exact.crosscat(MIXED, **CROSSCAT_PRIOR | {name: value})  # noqa: E731
    log_joints, mean = by_quadrature(at, np.exp(LOGS), LOGS - np.exp(LOGS))
    summary = sampled("crosscat", MIXED, 40_000, **CROSSCAT_PRIOR | {name: "learn"})
    assert_crosscat_marginals(states_in(summary, crosscat_state, "column_views", "partitions"), log_joints)
    assert summary[name] == pytest.approx(mean, rel=0.05)


def test_crosscat_predicts_test_rows_and_missing_cells():
    data = table(("categorical", [0, NAN, 1]), ("continuous", [-1.2, -0.9, NAN]), ("categorical", [0, 2, 1]))
    test, whole = np.array([[0, -1.0, 2], [NAN, 1.5, 1]]), evidence(exact.crosscat(data, **CROSSCAT_PRIOR))

    def ratio(other):
        return evidence(exact.crosscat(other, **CROSSCAT_PRIOR)) - whole

    summary = sampled("crosscat", data, inputs={"test": replace(data, values=test)}, **CROSSCAT_PRIOR)
    np.testing.assert_allclose(
        summary["log_predictive"], [ratio(data.with_new_rows(row[None])) for row in test], atol=0.02
    )
    places = np.sinh(np.linspace(-4, 4, 33))
    weights = softmax([ratio(data.with_cells(2, 1, x)) + np.log(np.hypot(1, x)) for x in places])
    wanted = [[0, -1.2], [np.exp(ratio(data.with_cells(1, 0, 1))), -0.9], [1, weights @ places]]
    np.testing.assert_allclose(summary["imputed"], wanted, atol=0.015)
    deviation = np.sqrt(weights @ places**2 - (weights @ places) ** 2)
    assert summary["imputed_sd"][:, 1] == pytest.approx([0, 0, deviation], rel=0.05)


TREES = {
    "dirichlet": (["a a", "a", "b c", "c"], {"depth": 3, "gamma": 1.2, "eta": 0.3, "alpha": 0.8}, {}),
    "two levels": (["a a", "a b", "b c", "c"], {"depth": 2, "gamma": 0.7, "eta": 0.2, "alpha": 2.0}, {}),
    "sticks": (
        ["a b", "a", "b b"],
        {"depth": 4, "gamma": 0.9, "eta": (1.0, 0.5, 0.2, 0.1), "share": 0.3, "stiffness": 2.0},
        {"levels": "stick-breaking"},
    ),
}


def nested_crp_state(paths, levels):
    """Return a nested CRP draw as the reference has it: the partition at each level, and the tokens' levels."""
    return tuple(map(relabelled, list(zip(*paths, strict=True))[1:])), tuple(levels)


def assert_nested_crp_marginals(chains, log_joints):
    """Compare two marginals: the tree, and the first two documents' leaves with the first two tokens' levels."""
    for key in (lambda s: s[0], lambda s: (s[0][-1][:2], s[1][:2])):
        assert_samples_from([list(map(key, chain)) for chain in chains], summed(log_joints, key))


@pytest.mark.parametrize("split_merge", long_except([0, 8], 8))
@pytest.mark.parametrize("problem", long_except(list(TREES), "dirichlet"))
def test_nested_crp_samples_the_exact_posterior(problem, split_merge):
    texts, prior, more = TREES[problem]
    summary = sampled("nested-crp", texts, split_merge=split_merge, **prior, **more)
    log_joints = exact.nested_crp([text.split() for text in texts], **prior)
    assert_nested_crp_marginals(chains := states_in(summary, nested_crp_state, "paths", "levels"), log_joints)
    assert_log_joints(summary, chains, log_joints)


@pytest.mark.parametrize("problem", TREES)
def test_the_chances_shown_for_a_words_level_are_exact_wherever_a_call_ends(problem):
    texts, prior, more = TREES[problem]
    log_joints = exact.nested_crp([text.split() for text in texts], **prior)
    for token in range(len(" ".join(texts).split())):
        run = cogsim.start("nested-crp", texts, chains=1, **prior, **more)
        run.chains.forward(len(texts) + token + 1)
        record = run.chain.current.state.compiled
        tree, levels = nested_crp_state(record.paths.tolist(), record.levels.tolist())
        logs = [log_joints[tree, (*levels[:token], level, *levels[token + 1 :])] for level in range(prior["depth"])]
        np.testing.assert_allclose(softmax(run.decision.log_probabilities), softmax(logs), rtol=1e-9)
        assert run.decision.chosen == levels[token]


@pytest.mark.long
@pytest.mark.parametrize(("name", "centre"), [("gamma", None), ("eta", 0.1), ("alpha", 10.0)])
def test_nested_crp_learns_a_hyperparameter(name, centre):
    texts, prior, steps = ["a a", "a", "b c"], TREES["dirichlet"][1], np.linspace(-3.4, 3.4, 35)
    logs, density = (np.log(centre) + steps, -(steps**2) / 2) if centre else (LOGS, LOGS - np.exp(LOGS))
    at = lambda value: exact.nested_crp([text.split() for text in texts], **prior | {name: value})  # noqa: E731
    log_joints, mean = by_quadrature(at, np.exp(logs), density)
    summary = sampled("nested-crp", texts, 40_000, **prior | {name: "learn"})
    assert_nested_crp_marginals(states_in(summary, nested_crp_state, "paths", "levels"), log_joints)
    assert summary[name] == pytest.approx(mean, rel=0.05)


ITEMS = table(("continuous", [-1.2, -0.9, 1.3, 1.0, NAN]), ("categorical", [0, 0, 1, NAN, 1]))
GROUPS, SHARED = (0, 1, 0, 0, 1), {"alpha": 1.4, "gamma": 0.7}


def in_categories(items, groups):
    return items.with_new_column(Column("kind", "categorical", "label", ("A", "B"))).with_cells(slice(None), -1, groups)


def shared_clusters(items, groups, alpha, gamma):
    """Return the exact log joint of every state of the HDP, for these items in these groups."""
    return exact.franchise(groups, alpha, gamma, partial(log_block, items, beta=0.4, **GAUSSIAN))


def test_hdp_samples_the_exact_posterior_of_categories_and_predicts_their_labels():
    row, log_joints = np.array([[-1.0, 0]]), shared_clusters(ITEMS, GROUPS, **SHARED)
    test = {"test": replace(ITEMS, values=row)}
    summary = sampled("hdp", in_categories(ITEMS, GROUPS), inputs=test, beta=0.4, **GAUSSIAN, **SHARED)
    assert_samples_from(states_in(summary, relabelled, "assignment"), summed(log_joints, lambda s: s[0]))
    fits = [evidence(shared_clusters(ITEMS.with_new_rows(row), (*GROUPS, group), **SHARED)) for group in (0, 1)]
    joint = np.log([4 / 7, 3 / 7]) + fits - evidence(log_joints)
    assert summary["predictions"]["A"] == pytest.approx(softmax(joint)[:1], abs=0.005)
    assert summary["log_predictive"] == pytest.approx([logsumexp(joint)], abs=0.01)


@pytest.mark.parametrize("learnt", long_except(["nothing", "alpha", "gamma"], "nothing"))
def test_hdp_samples_the_exact_posterior_of_topics(learnt):
    words, groups = "aabbcc", (0, 0, 0, 1, 1, 2)

    def at(**changes):
        return exact.franchise(
            groups, **SHARED | changes, log_dish=lambda rows: exact.log_urn(tuple(words[r] for r in rows), 3, 0.3)
        )

    log_joints, settings = at(), SHARED if learnt == "nothing" else SHARED | {learnt: "learn"}
    if learnt != "nothing":
        log_joints, _ = by_quadrature(lambda value: at(**{learnt: value}), np.exp(LOGS), LOGS - np.exp(LOGS))
    summary = sampled("hdp", ["a a b", "b c", "c"], 25_000, eta=0.3, **settings)
    chains = states_in(summary, lambda dishes, tables: (relabelled(dishes), sum(tables)), "token_topics", "tables")
    assert_samples_from(chains, summed(log_joints, lambda s: (s[0], max(s[1]) + 1)))


def test_the_franchises_log_joint_is_exact():
    run = cogsim.start("hdp", in_categories(ITEMS, GROUPS), chains=1, beta=0.4, **GAUSSIAN, **SHARED)
    log_joints = shared_clusters(ITEMS, GROUPS, **SHARED)
    for _ in range(30):
        run.sweep()
        core, last = run.chain.checkpoint().latent_state, run.chain.history.traces.blocks[-1].arrays["log_joint"][-1]
        assert last == pytest.approx(log_joints[relabelled(core["assignment"]), relabelled(core["seats"])])


LEXICONS = {
    1: (exact.log_unigrams, {"alpha": 3.0, "stop": 0.4, "rho": 1.5}),
    2: (exact.log_bigrams, {"alpha": 2.5, "stop": 0.4, "alpha_context": 1.5}),
}


@pytest.mark.parametrize("texts", long_except(["aaaa aa", "aba ab bab c"], "aaaa aa"))
@pytest.mark.parametrize("order", LEXICONS)
def test_segmentation_samples_the_exact_posterior(order, texts):
    (log_joint, prior), texts = LEXICONS[order], texts.split()
    places = sum(map(len, texts)) - len(texts)
    summary = sampled("segmentation", texts, 25_000 if len(texts) == 2 else 400_000, order=order, cooling=50, **prior)
    log_joints = {cuts: log_joint(texts, cuts, **prior) for cuts in product((0, 1), repeat=places)}
    assert_samples_from(chains := states_in(summary, tuple, "boundaries"), log_joints)
    if order == 1:  # the bigram model's log joint includes its tables, which the reference sums out
        assert_log_joints(summary, chains, log_joints)


@pytest.mark.parametrize("order", LEXICONS)
def test_a_word_too_long_for_its_probability_to_be_a_double_is_weighed_rightly(order):
    (log_joint, prior), texts = LEXICONS[order], ["".join(map(chr, range(0x4E00, 0x4E00 + 200)))]
    run = cogsim.start("segmentation", texts, chains=1, order=order, anneal=False, **prior)
    whole = {"boundaries": np.zeros(199, np.uint8), "seats": np.r_[[-1] * 200, 0, 1].astype(np.int32)}
    state = run.algorithm.restore(run.chain.checkpoint().latent_state | whole)
    decision = run.algorithm.advance(state, np.random.default_rng(1), cogsim.engine.protocol.Request(1, 1)).explain()
    assert decision.table[:, -1] == pytest.approx(
        softmax([log_joint(texts, [cut, *[0] * 198], **prior) for cut in (0, 1)])
    )


def test_cooling_tempers_each_decision_and_is_left_out_of_the_results():
    hot, cold = (cogsim.start("segmentation", ["ab ab", "ba"], anneal=anneal, cooling=30) for anneal in (True, False))
    assert hot.step().table[:, -1] == pytest.approx(softmax(0.1 * np.log(cold.step().table[:, -1])))
    hot.sweep(30)
    assert "cool" in " ".join(run_report.notes(hot, Convergence()))
    assert "Posterior" not in hot.summary().caption
    hot.sweep(10)
    assert hot.summary(5).sample.sweeps.tolist() == list(range(31, 41))
    assert "cool" not in " ".join(run_report.notes(hot, Convergence()))


@pytest.mark.parametrize("order", LEXICONS)
def test_the_last_boundary_of_a_sweep_is_explained_as_if_it_had_been_stepped_to(order):
    settings = {"chains": 1, "order": order, "type_moves": False}
    swept, stepped = (cogsim.start("segmentation", ["ab ab", "ba b", "c"], **settings) for _ in range(2))
    swept.sweep()
    np.testing.assert_array_equal(swept.decision.table, [stepped.step() for _ in range(5)][-1].table)


def test_the_scores_are_those_of_the_segmented_text():
    texts = ["the dog saw a dog", "a dog", "the saw", "dog"]
    run = cogsim.start("segmentation", texts, chains=1, anneal=False, alpha=200)
    run.sweep(3)
    summary = run.summary(2)
    afresh = run.algorithm.scores(run.algorithm.score_counts(run.chain.current.state.compiled.ends))
    assert afresh == {key: summary[key] for key in afresh}

    def things(lines):
        spans = {
            (n, len("".join(w[:at])), word) for n, w in enumerate(map(str.split, lines)) for at, word in enumerate(w)
        }
        return {"token": spans, "boundary": {s[:2] for s in spans if s[1]}, "lexicon": {s[2] for s in spans}}

    for (name, found), true in zip(things(summary["segmented"]).items(), things(texts).values(), strict=True):
        right = len(found & true)
        assert 0 < right < len(true) or right < len(found)
        wanted = right / len(found), right / len(true), 2 * right / (len(found) + len(true))
        assert [summary[f"{name}_{measure}"] for measure in ("precision", "recall", "f")] == pytest.approx(wanted)


UNSEEN = np.full((40, 40), NAN)
ROOMY = {
    "irm": (UNSEEN, {"alpha": 30.0}, "k_posterior"),
    "crosscat": (UNSEEN, {"alpha": 30.0, "alpha_views": 30.0}, "k_posterior"),
    "nested-crp": (["a"] * 40, {"gamma": 30.0, "depth": 2}, "k_posterior"),
    "hdp": (["a"] * 40, {"gamma": 30.0}, "k_posterior"),
}


@pytest.mark.parametrize("model", long_except(list(ROOMY), "irm"))
def test_with_nothing_to_go_on_the_slots_grow_to_the_prior_however_the_decisions_are_chunked(model):
    data, params, key = ROOMY[model]
    few, runs = dict.fromkeys(params.keys() - {"depth"}, 0.01), []
    for chunk in (7, 10**6):
        runs.append(run := cogsim.start(model, data, chains=1, **params | few))
        run.sweep(3)
        run.set(**params)
        while run.position.sweep < 8:
            run.chains.forward(chunk) if chunk < 10 and run.position.sweep < 6 else run.sweep()
    assert_same_run(*runs)
    run.sweep(1500)
    posterior = run.summary()[key]
    assert posterior @ np.arange(len(posterior)) == pytest.approx(sum(30 / (30 + n) for n in range(40)), abs=0.6)

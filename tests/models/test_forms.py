import csv
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest

import cogsim
from cogsim.analysis.partitions import adjusted_rand
from cogsim.data.columns import Column
from cogsim.data.domains import graphs
from cogsim.data.generators import planted
from cogsim.data.table import Table
from cogsim.models.forms import search_moves
from cogsim.models.forms.discovery import DiscoveryState, FormDiscovery
from cogsim.models.forms.feature_likelihood import FeatureScorer, LocalFeatureScorer
from cogsim.models.forms.structural_forms import FORMS, ClusterGraph, lattice_edges
from tests.harness.cases import long_except
from tests.harness.runs import example_run, finished
from tests.models.reference import forms as reference

searched = partial(finished, "forms")


def algorithm_of(run) -> FormDiscovery:
    return run.algorithm


def state_of(run) -> DiscoveryState:
    return run.chain.current.state


def named(cells, square=False):
    names = tuple("abcdefghijklmnop"[: len(cells)])
    headings = names if square else [f"f{at}" for at in range(cells.shape[1])]
    return Table(cells, tuple(map(Column, headings)), names)


def listing(assignments, edges):
    """Return a graph as the rows of a file of edges, given each object's node and the edges between nodes."""
    hung = [[name, f"c{node}"] for name, node in zip("abcdefghijklmnop", assignments, strict=False)]
    return [["from", "to"], *hung, *([f"c{a}", f"c{b}"] for a, b in edges)]


@pytest.mark.parametrize("missing", [False, True])
def test_a_given_graph_has_the_score_of_the_equations(missing):
    rng, assignments, edges = np.random.default_rng(1), [0, 0, 1, 2, 2], [(0, 1), (1, 2), (2, 0)]
    cells = rng.normal(size=(5, 30)) + rng.normal(size=(3, 30))[assignments]
    if missing:
        cells[0, :9] = cells[3, 6:12] = np.nan
    parts = searched(
        named(cells), inputs={"graph": listing(assignments, edges)}, forms="ring", rescale=False
    ).summary()["score_parts"]
    wanted = reference.log_marginal(cells, [*enumerate(np.add(assignments, 5)), *np.add(edges, 5)])
    assert sum(parts.values()) - parts["structure prior"] == pytest.approx(wanted, abs=0.01)


def test_similarities_count_as_the_covariance_of_so_many_features():
    cells = np.random.default_rng(2).normal(size=(5, 40)).cumsum(0)
    as_features, as_similarities = (
        searched(data, forms="chain", features=40, rescale=False).summary()["scores"]["chain"]
        for data in (named(cells), named(cells @ cells.T / 40, square=True))
    )
    assert as_features == pytest.approx(as_similarities)


@pytest.mark.parametrize("most", [1, 6])
def test_a_relation_has_the_score_of_the_equations(most):
    rng, assignments = np.random.default_rng(3), np.arange(9) // 3
    cells = rng.binomial(most, np.where(assignments[:, None] < assignments, 0.8, 0.1)).astype(float)
    cells[2, 5] = np.nan
    graph = listing(assignments, [(2, 1), (1, 0)])
    found = searched(named(cells, True), inputs={"graph": graph}, forms="order").summary()
    links = [np.triu(np.ones((3, 3), bool), start) for start in (0, 1)]
    assert found["score_parts"]["likelihood"] == pytest.approx(
        max(reference.log_relation(cells, assignments, each) for each in links)
    )


def every_graph(name, objects, directed):
    """Return the size of every distinct graph of the named form over so many objects, found by brute force.

    A graph is identified by its clusters and the edges between them, and a grid or cylinder by its objects' cells.
    """
    found = {}
    if name in ("grid", "cylinder"):
        for rows, columns in product(product(range(objects), repeat=objects), repeat=2):
            if all(len(set(each)) == max(each) + 1 for each in (rows, columns)):
                a, b, width = np.array(rows), np.array(columns), max(columns) + 1
                turns = range(width) if name == "cylinder" else [0]
                views = [
                    (tuple(x), tuple((y + t) % width))
                    for x in (a, a.max() - a)
                    for y in (b, b.max() - b)
                    for t in turns
                ]
                if name == "grid":
                    views += [view[::-1] for view in views]
                found[min(views)] = (max(rows) + 1) * width
        return list(found.values())
    for assignments in product(range(objects), repeat=objects):
        k = len(set(assignments))
        if k != max(assignments) + 1:
            continue
        clusters = [frozenset(np.flatnonzero(np.equal(assignments, node))) for node in range(k)]
        options = [lattice_edges(1, k, name == "ring").tolist()] if name != "partition" else [[]]
        if name == "hierarchy":
            options = [list(zip(parents, range(1, k), strict=True)) for parents in product(*map(range, range(1, k)))]
        for edges in options:
            kind = tuple if directed and not (name == "ring" and k == 2) else frozenset
            found[frozenset(clusters), frozenset(kind((clusters[a], clusters[b])) for a, b in edges)] = k
    return list(found.values())


@pytest.mark.parametrize(
    ("name", "directed"), [(n, d) for n, form in FORMS.items() for d in form.directions if n != "tree"]
)
def test_the_prior_sums_to_one_over_all_graphs(name, directed):
    shapes = [ClusterGraph(np.zeros(4, int), np.empty((0, 2)), np.arange(k)) for k in every_graph(name, 4, directed)]
    assert sum(np.exp(FORMS[name].log_prior(shape, 0.7, directed)) for shape in shapes) == pytest.approx(1)


def test_trees_are_counted_by_their_leaves():
    assert np.exp(FORMS["tree"].log_graph_counts(5, False)[1]) == pytest.approx([1, 15, 25, 10 * 3, 15])


@pytest.mark.parametrize("name", FORMS)
def test_every_split_and_change_stays_in_the_form_and_screening_is_the_likelihood(name):
    cells = planted.features_over_graph("grid", 200, 1)[0].with_rows(np.arange(9))
    run = cogsim.start("forms", cells.with_cells(0, slice(60), np.nan), forms=name)
    run.chains.forward(4)
    scorer, form, fit = algorithm_of(run).scorer, FORMS[name], state_of(run).fits["growing"]
    local, node = scorer.local_scorer(form, fit), fit.graph.sizes.argmax()
    assert isinstance(scorer, FeatureScorer) and isinstance(local, LocalFeatureScorer)
    shapes = [*search_moves.local_changes(form, fit.graph, local)]
    shapes += [
        each
        for moved in search_moves.candidate_divisions(
            scorer.dissimilarity, np.flatnonzero(fit.graph.assignments == node)
        )
        for _, each in form.splits(fit.graph, node, moved)
    ]
    assert all(next(form.interpretations(shape), None) for shape in shapes)
    differences = []
    usual = np.bincount([each.nodes for each in shapes]).argmax()
    for shape in [each for each in shapes if each.nodes == usual][::5]:
        lengths = np.exp(-local.guess_log_parameters(shape.assignments[None], shape.edges[None], shape.origin[None])[0])
        edges = [*enumerate(9 + shape.assignments), *(9 + shape.edges)]
        full, exact = (
            reference.covariance(edges, lengths[:-1], 1 / lengths[-1], 9),
            np.log(lengths).sum() - lengths.sum() / 0.4,
        )
        for seen, count, products in zip(*scorer.scatter, strict=True):
            own = full[seen][:, seen]
            exact -= count / 2 * (np.linalg.slogdet(own)[1] + np.trace(np.linalg.solve(own, products[seen][:, seen])))
        differences.append(local.quick_scores([shape])[0] - exact)
    assert len(differences) > 1 and np.ptp(differences) < 1e-6


def test_the_search_finds_the_best_of_all_chains():
    data = planted.features_over_graph("chain", 60, 4)[0].with_rows(np.arange(5))
    run = searched(data, forms="chain")
    local = algorithm_of(run).scorer.local_scorer(FORMS["chain"], None)
    all_assignments = [
        each for each in product(range(5), repeat=5) if len(set(each)) == max(each) + 1 and 2 * each[0] <= max(each)
    ]
    best = max(
        local.fit_graph(
            ClusterGraph(np.array(each), lattice_edges(1, max(each) + 1, False), np.arange(max(each) + 1))
        ).score
        for each in all_assignments
    )
    assert run.summary()["scores"]["chain"] == pytest.approx(best, abs=0.02)


@pytest.mark.parametrize("name", long_except(list(planted.FORM_GRAPHS), "hierarchy"))
def test_generated_features_are_given_their_own_form_and_clusters(name):
    data = planted.features_over_graph(name, 1000, 1)[0]
    found = searched(data).summary()
    assert found["best_form"] == name
    assert adjusted_rand(found["partition"], np.array([ord(each[0]) for each in data.names])) == 1


@pytest.mark.parametrize("seed", long_except(list(range(6)), 3))
def test_the_cylinder_is_at_least_as_good_as_the_best_grid_with_its_sides_joined(seed):
    places = np.random.default_rng(seed).standard_normal((16, 3))
    places /= np.linalg.norm(places, axis=1, keepdims=True)
    nearness_on_globe = 1 - np.arccos((places @ places.T).clip(-1, 1)) / np.pi
    grid_run, cylinder_run = (
        searched(nearness_on_globe, forms=form, taken_as="similarities") for form in ("grid", "cylinder")
    )
    grid, cylinder = state_of(grid_run).fits["grid"], FORMS["cylinder"]
    scorer = algorithm_of(grid_run).scorer.local_scorer(cylinder, grid)
    cells = np.arange(grid.graph.nodes).reshape(grid.graph.rows, -1)
    closed = [scorer.fit_graph(cylinder.arrange(grid.graph, layout)).score for layout in (cells, cells.T)]
    assert cylinder_run.summary()["scores"]["cylinder"] > max(closed) - search_moves.MIN_GAIN


@pytest.mark.parametrize(
    ("name", "form"), [("pecking", "order"), pytest.param("months", "ring", marks=pytest.mark.long)]
)
def test_the_examples_have_the_form_that_made_them(name, form):
    (run := example_run("forms", name)).sweep()
    assert run.summary()["best_form"] == form


def test_a_step_lists_each_clusters_split_and_another_can_be_forced():
    run = cogsim.start("forms", planted.features_over_graph("chain", 200, 1)[0], forms="chain")
    run.chains.forward(2)
    other, decision = run.branch(), run.step()
    assert len(decision.options) == 3 and decision.chosen == 0 and (np.diff(decision.table[:, 0]) <= 0).all()
    assert other.step(choose=2).chosen == 2
    assert not np.array_equal(*(each.summary()["partition"] for each in (run, other)))


def test_a_list_of_pairs_is_the_matrix_and_gaps_in_it_are_left_out():
    months = example_run("forms", "months").setup.data
    pairs = [[months.names[a], months.names[b], months.values[a, b]] for a, b in combinations(range(12), 2)]
    whole, listed, gappy = (
        searched(data, forms="ring").summary()
        for data in (months, [["a", "b", "similarity"], *pairs], [["a", "b", "similarity"], *pairs[:20], *pairs[23:]])
    )
    assert listed["scores"] == pytest.approx(whole["scores"])
    assert len(gappy["graph"]) == len(whole["graph"]) == 24


@pytest.mark.parametrize(
    ("rows", "kind", "said"),
    [
        ([["from", "to"], [1, 2], [2, 3], [3, 4], [1, 4], [1, 3]], "relations", "No pair is listed both ways"),
        (
            [["a", "b", "rating"], *([*pair, 70] for pair in combinations("wxyz", 2))],
            "similarities",
            "Divide them by 70",
        ),
    ],
)
def test_a_list_of_pairs_is_known_by_its_headings_and_its_doubts_are_told(rows, kind, said):
    algorithm = cogsim.start("forms", rows).algorithm
    assert (algorithm.kind, len(algorithm.data)) == (kind, 4) and said in " ".join(algorithm.notes)


def test_twins_have_a_finite_score_and_share_a_cluster():
    cells = np.random.default_rng(1).normal(size=(4, 50))[[0, 0, 1, 2, 3]]
    run = searched(named(cells), forms="chain")
    assert run.summary()["partition"][1] == 0 and any("twin" in note for note in run.algorithm.notes)


@pytest.mark.parametrize(
    ("data", "options", "said"),
    [
        (named(np.eye(4)[:, :3]), {"forms": "tre"}, "Did you mean 'tree'"),
        (named(0.5 - np.eye(3) / 2, True), {}, "If these are distances"),
        ([["a", "b", "distance"], ["x", "y", 1], ["x", "z", 2], ["y", "z", 1]], {}, "Turn those into similarities"),
        (named(np.eye(4)[:, :3]), {"taken_as": "relations"}, "4 rows and 3 columns"),
        (
            named(np.eye(4)[:, :3]),
            {"forms": "ring", "inputs": {"graph": listing([0, 1, 2, 2], [(0, 1), (1, 2)])}},
            "none of the forms",
        ),
    ],
)
def test_what_cannot_be_done_is_named(data, options, said):
    with pytest.raises(cogsim.InputError, match=said):
        cogsim.start("forms", data, **options)


def test_the_reference_graphs_have_the_reference_scores(real_data):
    edges, scores = (
        list(csv.reader((real_data / f"forms/reference_{each}.csv").read_text().splitlines()))[1:]
        for each in ("graphs", "scores")
    )
    for name, form, score, *_, sigma in scores:
        graph = [["node_a", "node_b"], *(row[2:4] for row in edges if row[:2] == [name, form])]
        found = searched(real_data / f"forms/{name}.csv", forms=form, inputs={"graph": graph}).summary()
        assert (found["scores"][form], found["sigma"]) == pytest.approx((float(score), float(sigma)), abs=0.01)
    assert len(scores) == 19


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "form"),
    [
        *((f"demo_{form}_feat", form) for form in ("chain", "ring", "tree")),
        ("colors", "ring"),
        ("mangabeys", "order"),
        ("kularing", "ring"),
    ],
)
def test_real_data_have_their_published_form(real_data, name, form):
    assert searched(real_data / f"forms/{name}.csv").summary()["best_form"] == form


@pytest.mark.long
def test_the_judges_run_from_liberal_to_conservative(real_data):
    run = searched(real_data / "forms/judges.csv")
    shape, names = state_of(run).fits["chain"].graph, np.array(run.algorithm.data.names)
    ends = {frozenset(names[shape.assignments == node]) for node in (0, shape.nodes - 1)}
    assert run.summary()["best_form"] == "chain"
    assert ends == {frozenset({"Marshall", "Brennan"}), frozenset({"Scalia", "Thomas"})}


@pytest.mark.long
def test_the_animals_tree_and_hierarchy_beat_the_reference_and_a_ring_ties_with_them(real_data):
    """The reference's ring, at -3229.67, is a local optimum. The plain equations confirm the better one."""
    run = searched(real_data / "forms/animals.csv")
    scores, ring = run.summary()["scores"], state_of(run).fits["ring"]
    assert set(list(scores)[:3]) == {"tree", "hierarchy", "ring"}
    assert all(-3223.33 < scores[form] < -3213.3 for form in ("tree", "hierarchy", "ring"))
    cells = run.setup.data.values - run.setup.data.values.mean()
    edges = [*enumerate(33 + ring.graph.assignments), *(33 + ring.graph.edges)]
    plain = reference.log_marginal(cells / np.sqrt((cells**2).mean(1).max()), edges)
    assert plain == pytest.approx(ring.score_terms[:3].sum(), abs=0.02)
    assert "too close to call" in run.algorithm.warnings(state_of(run))[0]


def test_a_graph_comes_back_from_its_file(tmp_path):
    from cogsim.engine.reporting.export import summary_files
    from cogsim.output_folder import OutputFolder

    data = planted.features_over_graph("ring", 300, 1)[0].with_rows(np.arange(8))
    OutputFolder(tmp_path).write(summary_files(run := searched(data, forms="ring")))
    assert graphs.graph_in(cogsim.read(tmp_path / "graph.csv")).edge_list() == run.summary()["graph"]
    again = searched(data, inputs={"graph": tmp_path / "graph.csv"}).summary()["scores"]
    assert again["ring"] == pytest.approx(run.summary()["scores"]["ring"], abs=0.01) and "tree" not in again

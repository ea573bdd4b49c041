from itertools import product

import numpy as np
import pytest
from scipy import stats

import cogsim
from cogsim.data.domains import arguments, graphs
from cogsim.models.forms import property_priors
from tests.harness.runs import example_run, finished
from tests.models.reference.forms import covariance

EDGES, LENGTHS = [(0, 4), (1, 4), (4, 5), (2, 5), (3, 5), (3, 0)], [0.2, 0.5, 1.5, 0.3, 0.8, 4.0]
NAMES = ["ant", "bee", "cat", "dog", "c1", "c2"]
GRAPH = [["from", "to", "length"], *([NAMES[a], NAMES[b], n] for (a, b), n in zip(EDGES, LENGTHS, strict=True))]
WEB = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)]
FOOD = [["predator", "prey"], *([NAMES[b], NAMES[a]] for a, b in WEB)]


def judged(text, graph=GRAPH, **params):
    return finished("induction", arguments.parse(text), inputs={"graph": graph}, **params).summary()


def test_strengths_are_ratios_of_orthant_probabilities():
    full = covariance(EDGES, LENGTHS, 1.5, 4)

    def orthant(*signs):
        own = np.flatnonzero(signs)
        flipped = (full * np.outer(signs, signs))[own][:, own]
        return stats.multivariate_normal(cov=flipped, seed=1, abseps=1e-7).cdf(np.zeros(len(own)))

    wanted = [
        0.5 + np.arcsin(full[0, 1] / np.sqrt(full[0, 0] * full[1, 1])) / np.pi,
        orthant(1, 1, -1, 1) / orthant(1, 0, -1, 1),
        orthant(1, 1, 1, 1) / orthant(1, 0, 1, 0),
        orthant(1, 1, 1, 1),
        *(0.5, 1, 0, 0),
    ]
    text = "ant -> bee\nDog, not cat, ant -> bee\nant, cat -> all animals\n"
    text += "-> all\n-> cat\ncat -> cat\nnot cat -> cat\nnot cat -> all"
    assert judged(text, sigma=1.5)["strengths"] == pytest.approx(wanted, abs=2e-4)


@pytest.mark.parametrize("enumerated", [True, False])
def test_transmission_is_the_sum_over_every_way_to_arise_and_pass(enumerated, monkeypatch):
    monkeypatch.setattr(property_priors, "MAX_ENUMERATED", 4 if enumerated else 0)
    joint = np.zeros((2,) * 4)
    for arose, passes in product(product((0, 1), repeat=4), product((0, 1), repeat=5)):
        has = list(arose)
        for (a, b), on in zip(WEB, passes, strict=True):
            has[b] |= has[a] & on
        joint[tuple(has)] += np.prod(stats.bernoulli(0.2).pmf(arose)) * np.prod(stats.bernoulli(0.6).pmf(passes))
    wanted = [
        joint[1, :, :, 1].sum() / joint[1].sum(),
        joint[1, 0, :, 1].sum() / joint[:, 0, :, 1].sum(),
        joint[1, 1, 1, 1] / joint[:, :, 1].sum(),
    ]
    found = judged("ant -> dog\ndog, not bee -> ant\ncat -> all", FOOD, background=0.2, transmission=0.6)
    assert found["strengths"] == pytest.approx(wanted, abs=1e-12 if enumerated else 2e-3)


def test_prey_to_predator_is_the_stronger_all_through_the_food_web():
    web = example_run("induction", "food-web").setup.inputs["graph"]
    pairs = graphs.graph_in(web).edge_list()
    up, down = (judged("\n".join(f"{pair[a]} -> {pair[1 - a]}" for pair in pairs), web)["strengths"] for a in (0, 1))
    assert len(up) == 10 and (up > down).all()


def test_a_newick_tree_is_its_list_of_edges(tmp_path):
    (tmp_path / "t.nwk").write_text("((ant:0.2,bee:0.5):1.5,cat:0.3,dog:0.8);")
    assert judged("ant, cat -> bee", tmp_path / "t.nwk")["chances"][0] == pytest.approx(
        judged("ant, cat -> bee", GRAPH[:-1])["chances"][0]
    )


def test_a_click_goes_round_has_lacks_and_unknown_and_leaves_what_people_rated():
    setup = example_run("induction", "mammals").setup
    rated, table, row = arguments.write(setup.data), setup.data, 0
    for more in (", seal", ", not seal", ""):
        run = finished("induction", table, inputs=setup.inputs)
        dots = next(mark for mark in run.figure("spread").styled(row_in_view=row).marks if getattr(mark, "edits", ()))
        table, row = dots.edits[run.algorithm.names.index("seal")](table), 4
        assert arguments.write(table) == f"{rated}\ncow, chimp{more} -> horse"


@pytest.mark.parametrize(
    ("text", "graph", "said"),
    [
        ("catt -> dog", GRAPH, "Did you mean 'cat'"),
        ("cat, not cat -> dog", GRAPH, "both has and lacks"),
        ("cat -> dog", [*FOOD, ["ant", "dog"]], "go round in a circle"),
        ("cat -> dog", [*GRAPH, ["cat", "dog", -1]], "holds -1"),
        ("cat -> dog", [*GRAPH, ["ant", "cat", "NA"]], "has no length"),
        ("cat -> dog", [*GRAPH, ["ant", "dog", 1]], "twice, with different lengths"),
        ("cat -> dog", [["cat", "dog"], ["dog", "ant"], ["dog", "bee"]], "looks like an edge"),
        ("cat dog", GRAPH, "has no conclusion"),
    ],
)
def test_what_cannot_be_judged_is_named(text, graph, said):
    with pytest.raises(cogsim.InputError, match=said):
        judged(text, graph)


def test_columns_are_known_by_their_headings_and_the_rest_are_named():
    rows = [
        ["trial", "premise", "conclusion", "n", "mean rating"],
        [3, "ant", "bee", 9, 0.9],
        [2, "ant", "cat", 12, 0.2],
    ]
    run = finished("induction", rows, inputs={"graph": [["from", "to", "branch_length"], *GRAPH[1:]]})
    assert run.algorithm.ratings.tolist() == [0.9, 0.2] and run.algorithm.notes == ["Not used: 'trial' and 'n'."]
    assert run.summary()["strengths"] == pytest.approx(judged("ant -> bee\nant -> cat")["strengths"])
    assert (
        "not used: 'km'"
        in finished("induction", rows, inputs={"graph": [["from", "to", "km"], *GRAPH[1:]]}).algorithm.notes[1]
    )
    with pytest.raises(cogsim.InputError, match="need the columns premise1"):
        finished("induction", [["p1", "conclusion"], ["ant", "bee"], ["ant", "cat"]], inputs={"graph": GRAPH})


def test_a_tree_from_similarities_predicts_people(real_data):
    similar = real_data / "people/osherson_1990_similarity.csv"
    (learner := cogsim.start("forms", similar, forms="tree")).sweep()
    inputs, found = {"graph": learner.summary()["graph"], "similarities": similar}, {}
    for name in ("horse", "mammals"):
        run = cogsim.start(
            "induction", real_data / f"people/osherson_1990_{name}.csv", inputs=inputs, sigma=learner.summary()["sigma"]
        )
        run.sweep()
        found[name] = run.summary()["correlations"]
    print(found)
    assert found["horse"]["model"] >= 0.9 and found["mammals"]["model"] >= 0.85
    assert (found["horse"]["maximum_similarity"], found["mammals"]["coverage"]) == pytest.approx(
        (0.94, 0.88), abs=0.005
    )
    diverse, narrow = judged("gorilla, mouse, seal -> all\nhorse, cow, rhino -> all", inputs["graph"])["strengths"]
    assert diverse > narrow

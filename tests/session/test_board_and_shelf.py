"""Panels of several runs, pinned moments and the shelf of stimuli, without a window."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.special import exp1

import cogsim
from cogsim.board.drawing import DrawingSettings, draw_panel
from cogsim.board.factors import suggested, with_typed_values
from cogsim.board.panel import BRANCH, CHAIN, MODEL, Board, Factor, Panel
from cogsim.data.origin import MADE_IN_COGSIM
from cogsim.engine.convergence import convergence_of
from cogsim.engine.examples import examples
from cogsim.engine.exported import exported
from cogsim.engine.scenes import scene_of
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.view_options import ViewOptions
from cogsim.models import REGISTRY, find
from cogsim.models.clusters.views.prior_predictive import simulated_from_prior
from cogsim.studies.rebuilding.rebuild import rebuild
from tests.harness.runs import assert_same_run
from tests.session.helpers import CLOUDS, force_another_choice, points, reopened, saved_run, small_mixture, started

ALPHAS = Factor("alpha", (0.1, 1.0, 10.0))


def drawn(work, panel):
    main = work.main_run
    work.board_runs.follow([panel], main)
    runs, leader = work.board_runs.runs_of(panel, main), work.board_runs.leader_of(panel, main)
    return draw_panel(panel, runs, leader, DrawingSettings(convergence_of, with_decision=True))


def texts_and_numbers(figure):
    arrays = [each.tolist() for mark in figure.marks for each in vars(mark).values() if isinstance(each, np.ndarray)]
    return figure.text, str(arrays)


@pytest.mark.parametrize("model", REGISTRY)
def test_every_parameter_has_suggested_values_that_are_valid(model):
    setup = next(iter(examples(find(model)).values())).setup()
    for name, spec in setup.params.specs().items():
        if spec.control.purpose != "chooses algorithm":
            values = suggested(name, setup, {}).values
            assert len(values) >= (2 if spec.kind in ("number", "integer") else 1), name
            for value in values:
                setup.params.changed({name: value})


def test_the_suggestions_are_those_that_the_stimuli_allow():
    few, many = small_mixture().workspace.setup, started("mixture").workspace.setup
    assert suggested("alpha", few, {}) == ALPHAS
    assert suggested("algorithm", few, {}).values == (
        "gibbs",
        "exact",
        "local-map",
        "particle with particles=1",
        "particle",
    )
    assert "exact" not in suggested("algorithm", many, {}).values  # it takes up to 18 rows
    assert "density" not in suggested(MODEL, few, {}).values  # it takes one column


def test_typed_values_are_checked_and_may_be_lists():
    setup = small_mixture().workspace.setup
    assert with_typed_values(Factor("sigma0"), "[1, 2]; 0.5, learn", setup).values == ((1, 2), 0.5, "learn")
    for name, text, message in (
        ("alpha", "1, -2", "alpha must be"),
        ("seed", "x", "seed must be"),
        ("alpha", ",", "Give"),
    ):
        with pytest.raises(InputError, match=message):
            with_typed_values(Factor(name), text, setup)


def test_two_factors_make_a_grid_and_a_run_that_cannot_start_says_why():
    work = started("mixture")
    grid = drawn(work, Panel("clusters", (ALPHAS, Factor("algorithm", ("local-map", "exact")))))
    assert grid.columns == 3 and [run.label for run in grid.runs[2:4]] == ["α = 10, local-map", "α = 0.1, exact"]
    assert [isinstance(run.content, Figure) for run in grid.runs] == [True] * 3 + [False] * 3
    assert "18" in str(grid.runs[-1].content)


def test_each_chain_is_shown_alone_and_can_be_adopted():
    work = started("mixture")
    work.workspace.run.sweep(20)
    panel = Panel("coassignment", (Factor(CHAIN),))
    assert [
        f"chain {chain} of 4 alone" in each.caption for chain, each in enumerate(drawn(work, panel).figures, 1)
    ] == [True] * 4
    work.adopt(panel, ((CHAIN, 2),))
    assert work.workspace.run.chains.shown == 2


def test_a_difference_is_of_the_same_pairs_of_items():
    work = started("mixture")
    work.workspace.run.sweep(300)
    first, _, last = (run.summary()["coassignment"] for run in work.workspace.run.across("alpha", ALPHAS.values))
    cells = drawn(work, Panel("coassignment", (ALPHAS,), "difference")).figures[2].marks[0]
    np.testing.assert_allclose(cells.values, (last - first)[np.ix_(cells.row_items, cells.column_items)], atol=1e-6)


@pytest.mark.parametrize("view", ["clusters", "coassignment"])
def test_another_order_of_trials_is_no_difference(view):
    work = small_mixture()
    work.workspace.set({"algorithm": "local-map", "sigma0": 0.5, "kappa0": 0.001})
    work.workspace.run.sweep()
    shown = drawn(work, Panel(view, (Factor("shuffle", (0, 3)),), "difference"))
    assert shown.arrangement == "difference"
    marks = shown.figures[1].marks
    assert marks[-1].empty if view == "clusters" else not marks[0].values.any()


def test_matrices_side_by_side_have_their_items_in_one_order():
    work = started("mixture")
    work.workspace.run.sweep(300)
    first, _, last = (figure.marks[0] for figure in drawn(work, Panel("coassignment", (ALPHAS,))).figures)
    expected = work.workspace.run.across("alpha", [10])[0].summary()["coassignment"]
    np.testing.assert_allclose(last.values, expected[np.ix_(first.row_items, first.row_items)], atol=1e-6)


def test_an_overlay_of_conditioning_models_has_each_ones_test_trials():
    work = started("rescorla-wagner")
    shown = drawn(work, Panel("responses", (Factor(MODEL, ("rescorla-wagner", "kalman")),), "overlaid"))

    def tests_in(figure):
        rings = [each for each in figure.marks if getattr(each, "hollow", False) and each.tone != "focus"]
        return {y for each in rings for y in each.y.tolist()}

    assert tests_in(shown.overlay) == tests_in(shown.runs[0].content) | tests_in(shown.runs[1].content) != set()


def test_an_adopted_run_goes_on_as_it_would_have_and_the_old_one_is_a_branch():
    work = small_mixture(sweeps=5)
    old, (expected,) = work.workspace.run.branch(), work.workspace.run.across("alpha", [10])
    work.adopt(Panel("clusters", (ALPHAS,)), (("alpha", 10.0),))
    work.workspace.start()
    assert_same_run(work.workspace.run, expected)
    assert_same_run(saved_run(work.workspace, "run 1"), old)
    labels = [run.label for run in drawn(work, Panel("clusters", (Factor(BRANCH),))).runs]
    assert labels == ["run 1: α = 1", "run 2 (the main run)"]


def test_a_branch_on_the_board_keeps_to_its_own_history():
    work = small_mixture(sweeps=2)
    work.workspace.run.step()
    force_another_choice(work)
    work.workspace.run.sweep(2)
    forced = work.workspace.run.branch()
    panel = Panel("clusters", (Factor(BRANCH),))
    work.adopt(panel, ((BRANCH, "run 1"),))
    work.workspace.start()
    assert "forced" in drawn(work, panel).runs[0].label
    for sweep in (1, 4):
        work.workspace.run.chains.go_back_to(sweep)
        work.workspace.run.until("sweep", sweep)
        drawn(work, panel)
    branch = work.board_runs.runs_of(panel, work.main_run)[0].chains
    assert branch.shown_chain.checkpoint().same_as(forced.chain.checkpoint())


def test_a_board_is_saved_and_reopens_whole(tmp_path):
    work = small_mixture(sweeps=6)
    across = Panel("count", (ALPHAS, Factor("sigma0", ((1.0, 2.0), "auto"))), "side by side")
    pinned = replace(across, pin=work.pin(across), options=ViewOptions((0.0, 4.0), None, ("current sample",)))
    before = drawn(work, pinned).figures
    work.workspace.edit(points(CLOUDS[1:]))
    work.workspace.run.sweep(4)
    work.boards[work.model] = board = Board(((across,), (pinned, Panel("window:notes"))), (3, 1), ((1,), (2, 5)))
    assert list(map(texts_and_numbers, drawn(work, pinned).figures)) == list(map(texts_and_numbers, before))

    again = reopened(work, tmp_path / "work.cogsim")
    same = again.boards[work.model]
    assert same.with_panel(1, replace(same[1], pin=pinned.pin)) == board
    for ours, theirs in zip(list(same)[:2], list(board)[:2], strict=True):
        assert [*map(texts_and_numbers, drawn(again, ours).figures)] == [
            *map(texts_and_numbers, drawn(work, theirs).figures)
        ]


def test_an_exported_comparison_is_made_again_from_its_file(tmp_path):
    work = started("mixture")
    work.workspace.run.sweep(30)
    panels = [Panel("clusters", (ALPHAS,)), Panel("count", (ALPHAS,))]
    figure = exported(work.composition(panels))
    assert [each.title for each in figure.panels] == ["α = 0.1", "α = 1", "α = 10", "Number of clusters"]
    figure.save(tmp_path / "figure.svg")
    rebuilt = rebuild(tmp_path / "figure.svg", {})
    assert [run.setup.params.alpha for run in rebuilt.runs] == [0.1, 1, 10] and not rebuilt.differing
    assert list(map(texts_and_numbers, exported(rebuilt.composition).panels)) == list(
        map(texts_and_numbers, figure.panels)
    )


def test_panels_are_added_moved_and_closed():
    a, b, c = map(Panel, "abc")
    board = Board(((a,), (b,))).with_added(c, 1, "below")
    assert board.moved(2, "up").columns == ((a,), (c, b)) and board.moved(2, "down") == board
    assert board.moved(2, "left").columns == ((a, c), (b,)) and board.moved(1, "right").columns == ((a,), (c,), (b,))
    assert board.without(0).columns == ((b, c),)


def test_a_gaussian_process_is_computed_wherever_the_user_looks():
    work = started("gp")
    work.workspace.set({"kernel": "linear"})
    near, far = (
        drawn(work, Panel("function", options=ViewOptions(limits))).figures[0] for limits in (None, (50.0, 90.0))
    )
    line = np.polyfit(near.marks[1].x, near.marks[1].y, 1)
    assert (far.marks[1].x[0], far.marks[1].x[-1]) == far.x.limits == (50, 90)
    np.testing.assert_allclose(far.marks[1].y, np.polyval(line, far.marks[1].x), rtol=1e-6)


def test_the_columns_on_the_axes_and_the_order_of_items_can_be_chosen():
    work = small_mixture()
    cells = np.column_stack([CLOUDS, CLOUDS[:, 0] * CLOUDS[:, 1]])[[0, 3, 1, 4, 2, 5]]
    work.workspace.edit(points(cells))
    work.workspace.start()
    work.workspace.run.sweep(20)
    options = ViewOptions().with_choice("Horizontal axis", "z").with_choice("Vertical axis", "y")
    (figure,) = drawn(work, Panel("clusters", options=options)).figures
    (plotted,) = (mark for mark in figure.marks if getattr(mark, "groups", None) is not None)
    assert (figure.x.label, figure.y.label, figure.canvas) == ("z", "y", (2, 1))
    np.testing.assert_array_equal([plotted.x, plotted.y], cells.T[[2, 1]])
    unsorted = ViewOptions().with_choice("Sort the items", "as in the data")
    orders = [
        drawn(work, Panel("coassignment", options=each)).figures[0].marks[0].row_items
        for each in (ViewOptions(), unsorted)
    ]
    assert orders[0].tolist() != orders[1].tolist() == list(range(6))


@pytest.mark.parametrize(("symbol", "name"), [("α", "alpha"), ("β", "beta")])
def test_with_nothing_to_learn_from_a_hyperparameters_posterior_is_its_prior(symbol, name):
    run = cogsim.start("mixture", [[1, 0]], **{name: "learn"})
    run.sweep(8000)
    posterior, prior = run.figure("hyperparameter").marks
    assert symbol in run.figure("hyperparameter").title and trapezoid(prior.y, prior.x) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(posterior.heights, np.interp(posterior.x, prior.x, prior.y), atol=0.05)


def test_what_the_prior_predicts_does_not_depend_on_the_stimuli():
    prior = {"mu0": 0, "sigma0": 1, "nu0": 5, "kappa0": 0.5, "covariance": "diagonal"}
    one, other = (
        cogsim.start("mixture", cells, **prior).figure("prior").marks[1] for cells in (CLOUDS, 7 - 3 * CLOUDS**2)
    )
    np.testing.assert_allclose([one.x, one.y], [other.x, other.y])


def test_what_the_prior_predicts_draws_a_learnt_hyperparameter_from_its_prior():
    scene = scene_of(cogsim.start("mixture", [[0], [1]], alpha="learn").chains)
    together = np.mean([len(set(simulated_from_prior(scene, seed)[0])) == 1 for seed in range(3000)])
    assert together == pytest.approx(np.e * exp1(1), abs=0.03)  # the mean of 1 / (1 + α), which is 0.5 at α = 1


def with_drawing(work, cells=CLOUDS):
    data = replace(points(cells), source="your drawing", origin=MADE_IN_COGSIM)
    work.replace_workspace(work.model, False, {"data": data})
    work.workspace.start()


def open_example(work):
    work.replace_workspace(work.model, False, {"data": next(iter(examples(work.model).values())).setup().data})
    work.workspace.start()


def titles(work):
    return [each.title for each in work.stimulus_sets()]


def test_opening_an_example_keeps_a_drawing_and_its_run(tmp_path):
    work = started("mixture")
    with_drawing(work)
    work.workspace.run.sweep(3)
    run = work.workspace.run.branch()
    with_drawing(work, CLOUDS + 1)
    open_example(work)
    work = reopened(work, tmp_path / "work.cogsim")
    assert titles(work) == ["your drawing", "your drawing 2"] and work.workspace.setup.data.source == "Three clouds"
    work.take_from_shelf(work.stimulus_sets()[0])
    work.workspace.start()
    assert_same_run(work.workspace.run, run)
    assert [each.is_open for each in work.stimulus_sets()] == [True, False]


def test_an_example_goes_on_the_shelf_once_it_is_edited(tmp_path):
    work = started("mixture")
    assert not titles(work)
    for row in (0, 1):
        open_example(work)
        work.edit(work.model, work.workspace.setup.data.without_rows([row]))
    assert titles(reopened(work, tmp_path / "work.cogsim")) == ["Three clouds, edited", "Three clouds, edited 2"]


def test_an_example_with_a_named_moment_is_kept():
    work = started("mixture")
    work.workspace.run_tree.name_moment(work.workspace.run, "here")
    open_example(work)
    work.take_from_shelf(*work.stimulus_sets())
    assert work.workspace.run_tree.names == ["run 1", "here"]


def test_a_set_is_duplicated_renamed_and_given_to_the_models_that_suit_it():
    work = started("mixture")
    with_drawing(work)
    work.duplicate_stimuli()
    with pytest.raises(InputError, match="already"):
        work.rename_stimuli("your drawing")
    work.rename_stimuli("fewer")
    work.workspace.edit(work.workspace.setup.data.without_rows([0]))
    fewer, whole = work.stimulus_sets()
    work.switch(find("gp"))
    work.take_from_shelf(whole)
    assert len(work.workspace.setup.data) == 6 and titles(work) == ["fewer", "your drawing"]
    work.workspace.edit(work.workspace.setup.data.without_rows([0, 1]))
    assert titles(work) == ["fewer", "your drawing (Gaussian process)", "your drawing (Mixture (CRP))"]
    work.switch(find("density"))
    with pytest.raises(InputError, match="cannot take 'fewer'"):
        work.take_from_shelf(fewer)

"""Comparing on the board, with real mouse events. Each of the first five tasks may take at most four clicks."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit

import cogsim
from cogsim.figures import Band, Bars, Line
from cogsim.ui.board.limits_dialog import LimitsDialog
from tests.ui.conftest import position_on

Key, Modifier = Qt.Key, Qt.KeyboardModifier
MAX_CLICKS = 4


@pytest.fixture
def counted(user):
    """The user, whose clicks are counted from when the test sets them to 0."""
    yield user
    assert user.clicks <= MAX_CLICKS


def labels(pane):
    return [cell.name.text() for cell in pane.grid.cells]


def scrub_to(user, sweep):
    canvas = user.window.timeline.canvas
    user.click(canvas.viewport(), position_on(canvas, sweep, np.mean(canvas.figure.y.limits)))


def answering_question(text, action):
    def answer():
        dialog = QApplication.activeModalWidget()
        if dialog is None:
            return QTimer.singleShot(10, answer)
        dialog.findChild(QLineEdit).setText(text)
        return dialog.accept()

    QTimer.singleShot(0, answer)
    action()


def test_one_set_of_points_under_several_length_scales(counted):
    user, pane = counted, counted.main_pane
    user.choose_model("gp")
    user.clicks = 0
    user.press("Sweep")
    user.click(user.window.sidebar.form.fields["lengthscale"].across)
    assert len(pane.grid.cells) == 3
    user.type(pane.across_bar.fields[0].values, "0.1, 0.3, 1, 3")
    assert labels(pane) == ["ℓ = 0.1", "ℓ = 0.3", "ℓ = 1", "ℓ = 3"]
    assert len({(cell.figure.x.limits, cell.figure.y.limits) for cell in pane.grid.cells}) == 1
    for cell, length in zip(pane.grid.cells, (0.1, 0.3, 1, 3), strict=True):
        alone = cogsim.start("gp", user.data, **dict(user.snapshot.setup.params) | {"lengthscale": length})
        alone.sweep()
        np.testing.assert_allclose(cell.figure.marks[1].y, alone.figure("function").marks[1].y, atol=1e-8)


def test_the_posterior_over_the_number_of_clusters_for_three_values_of_alpha_is_overlaid(counted):
    user, pane = counted, counted.main_pane
    user.click(user.window.sidebar.form.fields["alpha"].across)
    user.choose(pane.choice, "Number of clusters")
    user.click(user.window.transport.widgetForAction(user.window.transport.settle))
    user.wait(lambda: not user.snapshot.playing)
    bars = [mark for mark in pane.figure.marks if isinstance(mark, Bars)]
    assert len(pane.grid.cells) == 1 and [each.label for each in bars] == ["α = 0.1", "α = 1", "α = 10"]
    low, middle, high = (each.x.round() @ each.heights for each in bars)
    assert low + 0.5 < middle < high - 3


def test_local_map_one_particle_and_the_exact_learner_meet_one_order_of_trials(counted):
    user, pane = counted, counted.main_pane
    user.choose(
        user.window.sidebar.examples,
        next(each.title for each in user.window.sidebar.examples._choices if each.name == "front-order"),
    )
    user.clicks = 0
    user.click(user.window.sidebar.form.fields["algorithm"].across)
    user.type(pane.across_bar.fields[0].values, "local-map, particle with particles=1, exact")
    assert all("16 of 16" in cell.figure.caption for cell in pane.grid.cells)
    user.key(Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    user.key(Key.Key_Right, times=5)
    assert labels(pane) == ["local-map", "particle with particles = 1", "exact"]
    assert {run.decision.items for run in pane.drawn.runs} == {(4,)}
    user.click(pane.grid.cells[1].name)
    assert user.window.decision.subject.text().startswith("particle with particles = 1: ")
    user.press("Sweep")
    assert all("16 of 16" in cell.figure.caption for cell in pane.grid.cells)


def test_an_outlier_is_dragged_into_a_playing_mixture_and_the_timeline_goes_back_and_forth_over_it(counted):
    user, before = counted, counted.data.values
    outlier = int(np.argmax(before[:, 1] - before[:, 0]))
    user.press("Play")
    user.take_tool("Move")
    user.wait(lambda: user.snapshot.run.sweep > 200)
    user.stroke(*np.linspace(before[outlier], (7.5, 3.2), 8), pause=30)
    user.wait(lambda: user.snapshot.run.timeline.marks)
    after, (edit,) = user.data.values, user.snapshot.run.timeline.marks
    assert user.snapshot.playing and np.flatnonzero((after != before).any(1)).tolist() == [outlier]
    user.wait(lambda: user.snapshot.run.sweep > 1.5 * edit.position)
    user.key(Key.Key_Space)
    end = user.snapshot.run.sweep
    scrub_to(user, edit.position / 2)
    np.testing.assert_array_equal(user.data.values, before)
    assert user.snapshot.run.timeline.furthest == end
    scrub_to(user, 1.01 * end)
    np.testing.assert_array_equal(user.data.values, after)
    assert (user.snapshot.run.sweep, user.snapshot.run.name) == (end, "")
    user.key(Key.Key_Z, Modifier.ControlModifier)
    np.testing.assert_array_equal(user.data.values, before)


def test_one_conditioning_design_under_seven_models(counted):
    user, pane = counted, counted.main_pane
    user.choose_model("rescorla-wagner")
    user.clicks = 0
    user.click(pane.across)
    user.pick(pane.across_menu, "Models")
    user.wait(lambda: all(cell.figure for cell in pane.grid.cells))
    assert len(pane.grid.cells) == 7 and len({cell.figure.x.limits for cell in pane.grid.cells}) == 1
    curves = [
        next(mark.y for mark in cell.figure.marks if isinstance(mark, Line) and mark.width > 1)
        for cell in pane.grid.cells
    ]
    assert len({curve.tobytes() for curve in curves}) == 7
    user.click(pane.grid.cells[1].name)
    user.click(pane.grid.cells[1].adopt)
    assert user.snapshot.setup.model.name == "kalman" and user.snapshot.run.finished


def test_the_main_plot_has_a_third_of_the_window(user):
    plot, window = user.main_pane.canvas.size(), user.window.size()
    assert (window.width(), window.height()) == (1366, 740)  # a screen of 768 less the title bar
    assert plot.width() * plot.height() >= 1366 * 768 / 3


def test_a_pinned_panel_stays_and_the_board_is_saved_with_the_project(user, tmp_path):
    window, pane = user.window, user.main_pane
    user.key(Key.Key_Right, Modifier.ShiftModifier, times=2)
    user.click(pane.more)
    user.pick(pane.menu, "Put a copy")
    user.click(pane.pin)
    user.key(Key.Key_Right, Modifier.ShiftModifier, times=3)

    def captions():
        return [each.figure.caption for each in window.board.panes[:2]]

    assert captions() == ["One sample: chain 1, after sweep 2", "One sample: chain 1, after sweep 5"]
    user.answering_file_dialog(tmp_path / "work.cogsim", lambda: user.key(Key.Key_S, Modifier.ControlModifier))
    user.refocus()
    user.click(pane.more)
    user.pick(pane.menu, "Close it")
    assert window.board.board.shape == (1, 2)
    window.setWindowModified(False)
    window.open_paths([tmp_path / "work.cogsim"])
    user.wait(lambda: window.board.board.shape == (1, 1, 2))
    user.wait()
    assert captions() == ["One sample: chain 1, after sweep 2", "One sample: chain 1, after sweep 5"]


def test_a_right_click_gives_layers_and_limits_and_panning_extends_a_gaussian_process(user):
    user.choose_model("gp")
    pane = user.main_pane
    canvas, corner = pane.canvas, QPoint(90, 20)
    right = pane.figure.x.limits[1]
    user.drag(canvas.viewport(), corner + QPoint(500, 0), corner + QPoint(300, 0), corner + QPoint(100, 0), pause=30)
    assert (
        pane.figure.marks[1].x[-1] == pytest.approx(canvas.view_box.viewRange()[0][1])
        and pane.figure.x.limits[1] > right
    )
    user.click(canvas.viewport(), corner, Qt.MouseButton.RightButton)
    user.pick(pane.menu, "Layers", "95% band")
    assert not any(isinstance(mark, Band) for mark in pane.figure.marks)
    user.click(canvas.viewport(), corner, Qt.MouseButton.RightButton)
    user.pick(pane.menu, "Limits")
    dialog = pane.findChild(LimitsDialog)
    dialog.boxes[0][0].setText("-20")
    user.type(dialog.boxes[0][1], "-30")
    assert dialog.problem.isVisible()
    user.type(dialog.boxes[0][1], "30")
    user.refocus()
    assert pane.figure.x.limits == (-20, 30) == tuple(canvas.view_box.viewRange()[0])


def test_a_named_moment_is_returned_to_by_a_click_on_its_dot(user):
    timeline = user.window.timeline
    user.key(Key.Key_Right, Modifier.ShiftModifier, times=3)
    answering_question("before α", lambda: user.key(Key.Key_D, Modifier.ControlModifier))
    user.refocus()
    user.slide("alpha", 40)
    user.key(Key.Key_Right, Modifier.ShiftModifier, times=3)
    (dot,) = (
        mark for mark in timeline.canvas.figure.marks if getattr(mark, "hover_texts", ()) and mark.tone == "alert"
    )
    user.click(timeline.canvas.viewport(), position_on(timeline.canvas, dot.x[0], dot.y[0]))
    assert (user.snapshot.run.sweep, user.snapshot.setup.params.alpha, user.snapshot.run.timeline.furthest) == (3, 1, 6)
    user.click(timeline.moments)
    user.pick(user.window.menus.submenus["moments"], "Export", "before α")
    assert user.focus_figures().link.plot.figure.caption.endswith("after sweep 3")


def test_a_drawing_is_still_there_after_an_example_is_opened(user):
    sidebar = user.window.sidebar
    user.click(sidebar.draw)
    for place in ((2, 2), (7, 8), (3, 5)):
        user.stroke(place)
    drawing = user.data.values
    user.choose(sidebar.examples, "Three clouds")
    assert len(user.data) == 40
    user.choose(sidebar.examples, "your drawing")
    np.testing.assert_array_equal(user.data.values, drawing)
    user.click(sidebar.stimuli_actions)
    user.pick(user.window.menus.submenus["these stimuli"], "Duplicate")
    assert sidebar.examples.currentText() == "your drawing, copy"
    user.key(Key.Key_Z, Modifier.ControlModifier)
    assert [each.title for each in user.snapshot.stimulus_sets] == ["your drawing"]

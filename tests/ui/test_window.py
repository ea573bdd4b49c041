"""The main window's basics: drawing, editing, parameters, going back, opening, saving and cancelling."""

import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

import cogsim
from cogsim import progress
from cogsim.engine.examples import notes_page
from cogsim.engine.run import Run
from cogsim.silencing import ignoring_warnings
from cogsim.ui.editors import CELL_EDITOR_KEY
from cogsim.ui.shell import system_libraries
from tests.harness.runs import run_with_two_modes
from tests.ui.conftest import position_on
from tests.ui.waiting import starts_too_slow_to_interpret

Key, CONTROL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def drop(user, *paths):
    """Drag these files onto the window and drop them."""
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    details = Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    # Qt 6.9 takes only whole pixels, which Qt 6.12 warns against. Trying both is not safe, since PySide aborts if it
    # has to describe a wrong argument while another thread is importing.
    with ignoring_warnings():
        entering = QDragEnterEvent(QPoint(450, 200), *details)
    QApplication.sendEvent(user.window.windowHandle(), entering)
    QApplication.sendEvent(user.window.windowHandle(), QDropEvent(QPointF(450, 200), *details))
    user.wait()


def answer_next_question(button):
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().button(button).click())


def test_a_model_that_fails_to_start_leaves_the_window_working(user, monkeypatch, capfd):
    with monkeypatch.context() as broken:
        broken.setattr("cogsim.session.workspace.describe_position", lambda chains: 1 / 0)
        user.press("Restart")
        assert "ZeroDivisionError" in user.window.banner.text.text() and "Traceback" in capfd.readouterr().err
    user.press("Restart")
    assert user.snapshot.run and not user.window.banner.isVisible()


def test_points_are_added_moved_and_erased_and_each_stroke_is_undone(user):
    history = [user.data.values]
    for tool, places in (("Add", [(8, 7)]), ("Move", [(8, 7), (7.5, 6), (7, 5.5)]), ("Erase", [(7, 5.5), (2.2, 2.8)])):
        user.take_tool(tool)
        user.stroke(*places)
        history.append(user.data.values)
    np.testing.assert_allclose([history[1][-1], history[2][-1]], [(8, 7), (7, 5.5)], atol=0.1)
    assert len(history[3]) < len(history[0])
    for before in history[-2::-1]:
        user.key(Key.Key_Z, CONTROL)
        np.testing.assert_array_equal(user.data.values, before)
    user.key(Key.Key_Y, CONTROL)
    np.testing.assert_array_equal(user.data.values, history[1])


def test_cells_are_edited_and_a_stray_word_is_refused_in_place(user):
    pane, before = user.side_pane, user.data.values
    user.choose(pane.choice, "Edit cells")
    editor = pane.editors[CELL_EDITOR_KEY]
    for text in ("4.5", "oops"):
        user.click(editor.grid.viewport(), editor.grid.visualRect(editor.grid.model().index(1, 0)).center())
        user.qtbot.keyClicks(editor.grid, text[0])
        user.qtbot.keyClicks(QApplication.focusWidget(), text[1:])
        user.qtbot.keyClick(QApplication.focusWidget(), Key.Key_Return)
        user.wait(lambda: editor.grid.hasFocus())
        assert user.data.values[1, 0] == 4.5
    assert "'oops'" in editor.problem.text()
    user.key(Key.Key_Right)
    user.key(Key.Key_Delete)
    assert np.isnan(user.data.values[1, 1]) and user.snapshot.run.at_start
    user.key(Key.Key_Z, CONTROL, times=2)
    np.testing.assert_array_equal(user.data.values, before)


def test_a_bad_parameter_is_a_sentence_beside_it_and_the_run_stays(user):
    fields = user.window.sidebar.form.fields
    user.key(Key.Key_Right, times=3)
    user.type(fields["alpha"].edit, "-2")
    assert fields["alpha"].problem.isVisible() and "alpha must be" in fields["alpha"].problem.text()
    user.choose(fields["algorithm"].choice, "exact")
    assert "up to 18 items" in fields["algorithm"].problem.text()
    assert (fields["alpha"].edit.text(), fields["algorithm"].choice.currentText()) == ("1", "gibbs")
    assert user.window.decision.subject.text() == "Reseat item 3"
    user.click(fields["alpha"].words["learn"])
    assert user.window.timeline.traces.topLevelItem(2).text(0) == "α"


def test_dragging_the_timeline_goes_back_and_overshooting_loses_nothing(user):
    user.key(Key.Key_Right, SHIFT, times=4)
    user.type(user.window.sidebar.form.fields["alpha"].edit, "3")
    user.key(Key.Key_Right, SHIFT, times=5)
    canvas = user.window.timeline.canvas
    middle = np.mean(canvas.figure.y.limits)
    user.stroke((8, middle), (2, middle), (6, middle), canvas=canvas, pause=50)
    assert (user.snapshot.run.timeline.now, user.snapshot.setup.params.alpha) == (6, 3)
    user.stroke((2, middle), canvas=canvas)
    assert (user.snapshot.run.timeline.now, user.snapshot.setup.params.alpha) == (2, 1)
    user.key(Key.Key_Right, SHIFT, times=7)
    assert (user.snapshot.run.timeline.now, user.snapshot.setup.params.alpha) == (9, 3)


def test_undoing_an_edit_brings_its_run_back(user):
    user.key(Key.Key_Right, times=4)
    user.take_tool("Add")
    user.stroke((8, 7))
    assert len(user.data) == 41 and not user.snapshot.run.at_start
    user.key(Key.Key_Z, CONTROL)
    assert (user.window.decision.subject.text(), len(user.data)) == ("Reseat item 4", 40)


def test_the_notes_show_their_equations(user):
    user.click(user.window.sidebar.notes)
    document, wanted = user.window.notes_window.page.document(), notes_page(user.window.model).count("$$") // 2
    user.wait(lambda: document.toHtml().count("<img") == wanted)
    assert document.resource(document.ResourceType.ImageResource, QUrl("equation:0")).width() > 50


def test_each_model_keeps_its_run_and_is_offered_the_last_ones_stimuli(user):
    user.key(Key.Key_Right, times=2)
    clouds = user.data
    user.choose_model("gp")
    user.click(user.window.sidebar.offer)
    user.wait(lambda: user.data is clouds)
    user.choose_model("mixture")
    assert user.window.decision.subject.text() == "Reseat item 2"


def test_files_open_when_dropped_and_a_bad_one_costs_nothing(user, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,4.5\n5,7\n")
    (tmp_path / "bad.csv").write_text("x,y\n1,2\n3,oops\n5,7\n")
    np.save(tmp_path / "b.npy", np.arange(8.0).reshape(4, 2))
    (tmp_path / "faces").mkdir()
    for index in range(3):
        Image.new("L", (5, 4), 40 * index).save(tmp_path / "faces" / f"{index}.png")
    for name, model, rows in (("a.csv", "mixture", 3), ("b.npy", "mixture", 4), ("faces", "features", 3)):
        drop(user, tmp_path / name)
        user.wait(lambda name=name: user.data.source == name)
        assert (user.snapshot.setup.model.name, len(user.data), bool(user.snapshot.run)) == (model, rows, True)
    drop(user, tmp_path / "bad.csv")
    dialog = user.window.opener.dialog
    assert "'oops'" in dialog.problem.text() and not dialog.confirm.isEnabled()
    user.qtbot.keyClick(dialog, Key.Key_Escape)
    (tmp_path / "bad.csv").write_text("\n")
    drop(user, tmp_path / "bad.csv")
    assert "is empty" in user.window.banner.text.text() and user.data.source == "faces" and not dialog.isVisible()


def test_a_project_resumes_mid_sweep_with_every_models_run(user, tmp_path):
    path = tmp_path / "work.cogsim"
    user.choose_model("gp")
    user.key(Key.Key_Right, times=2)
    user.choose_model("mixture")
    user.key(Key.Key_Right, times=5)
    user.answering_file_dialog(path, lambda: user.key(Key.Key_S, CONTROL))
    user.refocus()
    user.key(Key.Key_Right)
    following = user.snapshot.run.decision
    np.testing.assert_array_equal(cogsim.load(path).step().table, following.table)
    user.press("Restart")
    answer_next_question(QMessageBox.StandardButton.Discard)
    drop(user, path)
    user.refocus()
    assert user.window.decision.subject.text() == "Reseat item 5"
    user.choose_model("gp")
    assert user.window.decision.subject.text() == "Take in point 2"


def test_closing_asks_before_losing_a_drawing(user):
    user.take_tool("Add")
    user.stroke((8, 7))
    answer_next_question(QMessageBox.StandardButton.Cancel)
    assert not user.window.close()
    answer_next_question(QMessageBox.StandardButton.Discard)
    user.window.close()
    assert not user.window.isVisible()


def test_clicking_an_image_turns_the_reconstructions_to_it(user):
    user.choose_model("features")
    strip = user.editor("images").thumbnails
    strip.scrollToBottom()
    user.click(strip.viewport(), strip.visualRect(strip.model().index(29)).center())
    assert "25–30 of 30" in user.pane("reconstruction").figure.caption


def test_hovering_names_the_item(user):
    pane = user.window.board.panes[0]
    user.qtbot.mouseMove(pane.canvas.viewport(), position_on(pane.canvas, *user.data.values[16]))
    user.wait(lambda: pane.caption.text().startswith("item 17: cluster"))
    assert f"size {user.data.values[16, 0]:g}" in pane.caption.text()


def test_long_work_shows_progress_and_can_be_cancelled(user):
    def endless(work):
        assert threading.current_thread() is not threading.main_thread()
        while not threading.Event().wait(0.01):
            progress.report("Counting")

    status = user.window.status
    user.window.worker.submit(endless)
    user.qtbot.waitUntil(lambda: status.cancel.isVisible() and status.task.text() == "Counting…")
    user.click(status.cancel)
    user.key(Key.Key_Right)
    assert user.window.decision.subject.text() == "Reseat item 1"


def test_points_can_be_drawn_while_the_sampler_compiles(user, monkeypatch):
    with starts_too_slow_to_interpret(monkeypatch):
        user.click(user.window.sidebar.draw)
        user.stroke((2, 2))
        user.stroke((8, 8))
        assert user.snapshot.run is None and "Compiling" in user.side_pane.grid.cells[0].message.text()
    user.press("Restart")
    assert user.snapshot.run and len(user.data) == 2


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    monkeypatch.setattr(system_libraries, "loads", lambda library: library not in ("libxcb-cursor.so.0", "libEGL.so.1"))
    with pytest.raises(cogsim.InputError, match="apt-get install libegl1 libxcb-cursor0\n"):
        system_libraries.check_system({"DISPLAY": ":0"})
    monkeypatch.setattr(system_libraries, "loads", lambda library: True)
    with pytest.raises(cogsim.InputError, match="no display"):
        system_libraries.check_system({})


def test_settle_plays_until_the_chains_agree_and_stops_where_python_does(user, qtbot):
    transport = user.window.transport
    with qtbot.waitSignal(user.window.worker.settling_ended, timeout=60_000) as ended:
        user.click(transport.widgetForAction(transport.settle))
    user.wait(lambda: not user.snapshot.playing)
    in_python = Run(user.snapshot.setup)
    assert in_python.until("settled")
    assert ended.args[0].startswith(f"Settled after {in_python.position.sweep:,} sweeps")
    assert user.snapshot.run.convergence.rhat == in_python.diagnostics()["rhat"]


def test_the_whole_toolbar_fits_on_a_projector(user):
    transport = user.window.transport
    assert transport.sizeHint().width() <= transport.width() == 1366


def test_the_figure_editor_makes_room_for_a_panel_for_each_chain(user, tmp_path):
    stuck = run_with_two_modes(temperatures=1, chains=8)
    stuck.sweep(200)
    stuck.save(tmp_path / "stuck.cogsim")
    drop(user, tmp_path / "stuck.cogsim")
    editor = user.begin_figure("Co-assignment")
    assert len(editor.link.shown.composition.panels) == 8 and editor.link.shown.page.width == 183
    assert editor.link.shown.page.height > 150
    user.choose(editor.panel_form.view, "Restaurant")
    assert len(editor.link.shown.composition.panels) == 1 and editor.link.shown.page.width == 89


def test_a_parameter_with_many_digits_is_shown_rounded_and_keeps_them_all(user):
    edit = user.window.sidebar.form.fields["alpha"].edit
    for typed, shown in (("6.399190123", "6.39919"), ("0.00001234567891", "1.23e-05"), ("0.125", "0.125")):
        user.type(edit, typed)
        user.click(edit)
        user.key(Key.Key_Return)  # which changes nothing, since nothing was typed
        assert (edit.text(), user.snapshot.setup.params.alpha) == (shown, float(typed))
        assert (str(float(typed)) in edit.toolTip()) == (typed != shown)

"""No work is lost to a crash, a failed save, a damaged project, or an error in a model or a view."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

import cogsim
from cogsim.board import drawing
from cogsim.engine.storage import project
from cogsim.figures import Figure
from cogsim.models import find
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.ui.shell import autosave
from cogsim.ui.views.canvas import Canvas
from tests.harness.runs import example_run
from tests.ui.conftest import opened_window
from tests.ui.test_window import CONTROL, Key, answer_next_question, drop
from tests.ui.waiting import starts_too_slow_to_interpret

DRAW_THEN_WAIT = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from cogsim.ui.shell import autosave
from cogsim.ui.shell.window import Window

def draw(snapshot):
    if snapshot.run and len(window.stimuli.table) == 40:
        window.stimuli.commit("add a point", window.stimuli.table.with_new_rows([[8.0, 7.0]]))

autosave.home = lambda: Path(sys.argv[1])
application = QApplication([])
window = Window()
window.worker.snapshot_taken.connect(draw)
application.exec()
"""


def copies():
    return list(autosave.home().glob("*/*.cogsim"))


def draw_a_point(user):
    user.take_tool("Add")
    user.stroke((8, 7))


@pytest.mark.long
def test_after_a_kill_the_work_is_offered_back_until_it_is_restored(user):
    with subprocess.Popen([sys.executable, "-c", DRAW_THEN_WAIT, autosave.home()]) as process:
        try:
            user.wait(lambda: list(autosave.home().glob("*/about.txt")))
            assert not autosave.abandoned_folders()  # its window is still open
        finally:
            process.kill()
    with opened_window(user.qtbot) as later:
        later.click(later.window.project_file.recovery.buttons["Later"])
    with opened_window(user.qtbot) as again:
        offer = again.window.project_file.recovery
        assert "Mixture (CRP) on Three clouds" in offer.text.text()
        again.click(offer.buttons["Restore it"])
        again.wait(lambda: len(again.data) == 41)
        assert again.data.values[-1].tolist() == [8, 7] and again.window.isWindowModified() and offer.isHidden()
    assert not copies()


def test_the_copy_follows_the_work_and_goes_once_it_is_saved(user, tmp_path):
    draw_a_point(user)
    user.key(Key.Key_Right, times=3)
    user.wait(lambda: copies() and cogsim.load(copies()[0]).position.decisions == 3)
    user.answering_file_dialog(tmp_path / "a.cogsim", lambda: user.key(Key.Key_S, CONTROL))
    user.wait(lambda: not copies() and not user.window.isWindowModified())


def test_an_autosave_that_fails_says_so(user):
    autosave.home().write_text("in the way")
    draw_a_point(user)
    user.wait(lambda: "Autosave failed" in user.window.banner.text.text())


def test_a_save_that_fails_keeps_the_window_open(user, tmp_path):
    (tmp_path / "gone").mkdir()
    user.answering_file_dialog(tmp_path / "gone" / "a.cogsim", lambda: user.key(Key.Key_S, CONTROL))
    user.refocus()
    draw_a_point(user)
    shutil.rmtree(tmp_path / "gone")
    answer_next_question(QMessageBox.StandardButton.Save)
    user.window.close()
    user.wait(lambda: "Cannot write" in user.window.banner.text.text())
    assert user.window.isVisible() and user.window.isWindowModified()


def test_a_save_during_an_open_does_not_write_one_project_over_another(user, tmp_path):
    for name, rows in (("a", 3), ("b", 4)):
        cogsim.start("mixture", np.arange(rows) / 3).save(tmp_path / f"{name}.cogsim")
    drop(user, tmp_path / "a.cogsim")
    user.window.project_file.open(tmp_path / "b.cogsim")
    user.window.project_file.save()
    user.wait(lambda: "a.cogsim was left as it was" in user.window.banner.text.text())
    assert (len(cogsim.load(tmp_path / "a.cogsim").setup.data), len(user.data)) == (3, 4)


def test_other_stimuli_join_the_open_project_and_its_own_stay_in_it(user, tmp_path):
    cogsim.start("mixture", np.arange(3) / 3).save(tmp_path / "a.cogsim")
    drop(user, tmp_path / "a.cogsim")
    user.click(user.window.sidebar.draw)
    user.stroke((8, 7))
    user.key(Key.Key_S, CONTROL)
    assert [len(entry.setup.data) for entry in project.read(tmp_path / "a.cogsim", find).entries] == [3, 1]


def test_other_stimuli_are_not_saved_over_a_run_that_they_discard(user, tmp_path):
    example_run("mixture", "three-clouds").save(tmp_path / "a.cogsim")
    drop(user, tmp_path / "a.cogsim")
    user.click(user.window.sidebar.draw)
    user.stroke((8, 7))
    user.answering_file_dialog(tmp_path / "b.cogsim", lambda: user.key(Key.Key_S, CONTROL))
    assert [len(cogsim.load(tmp_path / f"{name}.cogsim").setup.data) for name in "ab"] == [40, 1]


def test_undo_brings_back_a_long_run_from_behind_many_small_edits(user):
    user.key(Key.Key_Right, times=5)
    user.click(user.window.sidebar.draw)
    for place in range(12):
        user.stroke((1 + place / 2, 5))
    user.key(Key.Key_Z, CONTROL, times=13)
    assert (user.window.decision.subject.text(), len(user.data)) == ("Reseat item 5", 40)


def test_a_run_that_waits_is_not_lost_to_a_change_of_parameter(user, monkeypatch, tmp_path):
    run = cogsim.start("mixture", np.arange(3) / 3)
    run.sweep(50)
    run.save(tmp_path / "a.cogsim")
    with starts_too_slow_to_interpret(monkeypatch):
        drop(user, tmp_path / "a.cogsim")
        user.type(user.window.sidebar.form.fields["alpha"].edit, "3")
        assert "still compiling" in user.window.sidebar.form.fields["alpha"].problem.text()
    user.window.transport.moves["Sweep"].setEnabled(True)
    user.press("Sweep")
    assert user.snapshot.run.timeline.now == 51


def test_a_damaged_project_is_named_and_replaces_nothing(user, tmp_path):
    (tmp_path / "a.cogsim").write_text("not a zip")
    user.key(Key.Key_Right)
    drop(user, tmp_path / "a.cogsim")
    user.wait(lambda: "a.cogsim. It is damaged" in user.window.banner.text.text())
    assert user.window.decision.subject.text() == "Reseat item 1"


def test_a_model_that_fails_gives_details_and_the_work_can_still_be_saved(user, monkeypatch, tmp_path, capfd):
    draw_a_point(user)
    user.key(Key.Key_Right, times=2)
    with monkeypatch.context() as broken:
        broken.setattr(GibbsMixture, "advance_compiled", lambda *_: 1 / 0)
        user.key(Key.Key_Right)
        assert user.snapshot.run is None and len(user.data) == 41
        user.click(user.window.banner.buttons["Copy details"])
        assert "in advance" in QGuiApplication.clipboard().text()
        user.answering_file_dialog(tmp_path / "a.cogsim", lambda: user.key(Key.Key_S, CONTROL))
        user.refocus()
    saved = cogsim.load(tmp_path / "a.cogsim")
    np.testing.assert_array_equal(saved.setup.data.values, user.data.values)
    assert saved.step().subject == "Reseat item 3"
    user.click(user.window.banner.buttons["Try again"])
    user.key(Key.Key_Right)
    assert user.window.decision.subject.text() == "Reseat item 3" and "ZeroDivisionError" in capfd.readouterr().err


@pytest.mark.parametrize("side", ["worker", "window"])
def test_a_view_that_fails_spares_the_others(user, monkeypatch, capfd, side):
    view_for, show = drawing.view_for, Canvas.show_figure
    if side == "worker":

        def failing_coassignment(name, *rest):
            view = view_for(name, *rest)
            return replace(view, draw=lambda _: 1 / 0) if name == "coassignment" else view

        monkeypatch.setattr(drawing, "view_for", failing_coassignment)
    else:
        monkeypatch.setattr(Canvas, "show_figure", lambda c, f: 1 / 0 if f.title.startswith("Co-") else show(c, f))
    user.key(Key.Key_Right)
    (failed,) = user.side_pane.grid.cells
    assert isinstance(user.main_pane.figure, Figure) and "went wrong" in failed.message.text()
    user.click(failed.details)
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text() and "Traceback" in capfd.readouterr().err


def test_an_error_in_the_window_itself_is_told(user, monkeypatch, capfd):
    monkeypatch.setattr(sys, "excepthook", user.window.report_fault)
    user.window.sidebar.draw.clicked.connect(lambda: 1 / 0)
    user.click(user.window.sidebar.draw)
    user.wait(lambda: "Copy details" in user.window.banner.buttons)
    assert "ZeroDivisionError" in capfd.readouterr().err

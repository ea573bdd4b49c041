"""The window asks before it replaces a file or puts private data in a figure, and its worker survives any error."""

import shutil

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QMessageBox

from tests.studies.test_private_data import FIT, NAMES, PEOPLE, TRIALS, assert_gives_nothing_away, contents_of
from tests.ui.conftest import opened_window
from tests.ui.test_editors import click_cell, revealed

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def with_people(user, tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.recent_files.list_file", lambda: tmp_path / "state" / "recent.json")
    (tmp_path / "ward7").mkdir()
    (tmp_path / "ward7" / "clinic.csv").write_text(PEOPLE)
    user.window.open_paths([tmp_path / "ward7" / "clinic.csv"])
    user.wait(lambda: user.data.source == "clinic.csv" and user.snapshot.run)
    for _ in range(2):
        user.press("Sweep")
    return user


def answering_question(user, button):
    """Arrange to click this button of the next message box. Return a list, to which the box's text will be added."""
    asked = []

    def answer():
        if not isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            return QTimer.singleShot(10, answer)
        asked.append(box.text())
        next(each for each in box.buttons() if each.text().replace("&", "") == button).click()

    QTimer.singleShot(0, answer)
    return asked


def test_exporting_summaries_asks_before_replacing_a_file(with_people, tmp_path):
    user, mine = with_people, tmp_path / "summary.csv"
    mine.write_text("mine")
    user.answering_file_dialog(tmp_path, user.window.project_file.export_summaries)
    asked = answering_question(user, "Cancel")
    user.wait(lambda: "Nothing was written" in user.window.banner.text.text())
    assert "summary.csv" in asked[0] and [file.name for file in tmp_path.glob("*.csv")] == ["summary.csv"]
    assert mine.read_text() == "mine"
    user.answering_file_dialog(tmp_path, user.window.project_file.export_summaries)
    answering_question(user, "Replace")
    user.wait(lambda: mine.read_bytes() != b"mine")


def test_a_figure_holds_the_users_data_only_while_the_box_is_ticked(with_people, tmp_path):
    user, dialog = with_people, with_people.begin_figure().saving
    user.wait(dialog.data.isVisible)
    assert not dialog.data.isChecked() and not dialog.stimuli.isVisible()
    user.click(dialog.data, QPoint(8, dialog.data.height() // 2))
    user.save_figure(tmp_path / "with.pdf")
    user.leave_figures()
    assert contents_of(tmp_path / "with.pdf")["run"]["data"]["names"][:6] == NAMES
    user.export("Clusters", tmp_path / "without.pdf")
    assert_gives_nothing_away(tmp_path / "without.pdf")


def test_a_figure_whose_data_are_nowhere_asks_for_the_file(with_people, tmp_path):
    with_people.export("Clusters", tmp_path / "figure.pdf")
    shutil.rmtree(tmp_path / "state")
    with opened_window(with_people.qtbot) as user:
        banner = user.window.banner
        user.window.open_paths([tmp_path / "figure.pdf"])
        user.wait(lambda: "Choose the data…" in banner.buttons)
        user.answering_file_dialog(
            tmp_path / "ward7" / "clinic.csv", lambda: user.click(banner.buttons["Choose the data…"])
        )
        user.wait(lambda: "results match" in banner.text.text())
        assert user.data.names[0] == NAMES[0] and user.data.origin.is_private


def test_what_is_typed_or_ticked_is_not_private_but_what_is_pasted_is(user):
    def are_private():
        return [table.origin.is_private for table in user.snapshot.setup.tables]

    user.choose_model("aspects")
    user.click(user.window.sidebar.draw)
    click_cell(user, revealed(user, "aspects"), 0, 1)
    assert are_private() == [False, False]
    user.choose_model("number-game")
    user.click(user.window.sidebar.draw)
    page = revealed(user, "numbers").text_box
    user.qtbot.keyClicks(page, "16 ")
    user.wait(lambda: len(user.data) == 1)
    assert are_private() == [False]
    QGuiApplication.clipboard().setText("8 2 ")
    page.paste()
    user.qtbot.keyClicks(page, "64")
    user.wait(lambda: len(user.data) == 4)
    assert are_private() == [True]


def test_typing_into_a_file_of_the_users_leaves_it_private(user, tmp_path):
    user.choose_model("rescorla-wagner")
    (tmp_path / "mine.design").write_text("4 A+")
    user.window.open_paths([tmp_path / "mine.design"])
    user.wait(lambda: len(user.data) == 4)
    page = revealed(user, "trials").text_box
    user.qtbot.keyClick(page, Key.Key_End)
    user.qtbot.keyClicks(page, "; 2 A-")
    user.wait(lambda: len(user.data) == 6)
    assert user.data.origin.is_private


def test_participants_are_named_only_when_the_box_is_ticked(user, tmp_path):
    def ticks():
        return [text for _, text in outcome.cards[0].canvas.figure.x.ticks]

    (tmp_path / "trials.csv").write_text(TRIALS)
    studies = user.open_studies()
    studies.form.show_fields(FIT | {"responses": {"data": "trials.csv"}}, tmp_path)
    user.run_study()
    outcome = studies.outcome
    outcome.figures.setCurrentIndex(outcome.figures.findData("parameter-1"))
    assert ticks() == ["1", "2", "3"] and outcome.names.isVisible()
    outcome.names.click()
    assert ticks() == NAMES[:3]


class Panic(BaseException):
    """An error that is not an `Exception`, like those that libraries written in Rust raise."""


@pytest.mark.parametrize("error", [Panic, SystemExit, KeyboardInterrupt])
def test_no_error_leaves_the_window_without_its_worker(error, user, capfd):
    def fail(*_):
        raise error("at fault")

    user.window.worker.submit(fail)
    user.wait(lambda: "at fault" in user.window.banner.text.text())
    user.press("Step")
    assert not user.snapshot.run.at_start
    background, told = user.open_studies().background, []
    background.start(fail, told.append, told.append)
    user.wait(lambda: told)
    assert "at fault" in str(told[0]) and "Traceback" in capfd.readouterr().err

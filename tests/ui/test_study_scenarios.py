"""Whole tasks of a researcher and a theorist in the window of studies. Every response is simulated."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QPlainTextEdit, QWidget

from cogsim.figures import Line
from cogsim.studies.tidy import rows_of
from tests.figures.test_export import assert_journal_pdf
from tests.studies.test_workbooks_suggestions_and_methods import categorisers

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
RENEWAL = "renewal: 4 A+ in X; 4 A- in Y; test A in X\ncontrol: 4 A+ in X; 4 A- in X; test A in X"
LEARNERS = [
    "rescorla-wagner",
    "kalman",
    "mackintosh",
    "pearce-hall",
    "latent-cause",
    "memory-modification",
    "multiple-causes",
]


def results_of(user, studies):
    user.run_study()
    assert not studies.banner.isVisible(), studies.banner.text.text()
    return studies.outcome.results


def give_the_keys(user, studies):
    studies.activateWindow()
    user.qtbot.waitUntil(studies.isActiveWindow)


def on_show(studies):
    return [card.canvas.figure for card in studies.outcome.cards if card.isVisible()]


def type_design(user, text):
    edit = next(each for each in user.window.board.findChildren(QPlainTextEdit) if each.isVisible())
    before = user.data
    edit.setFocus()
    edit.setPlainText(text)
    user.wait(lambda: user.data is not before and user.snapshot.run)


def test_a_workbook_of_responses_is_fitted_compared_and_exported(user, tmp_path):
    with pd.ExcelWriter(tmp_path / "people.xlsx") as book:
        for name, trials in categorisers(3, blocks=6).groupby("Subject"):
            trials.drop(columns="Subject").to_excel(book, sheet_name=name, index=False)
    user.answering_file_dialog(tmp_path / "people.xlsx", lambda: user.key(Key.Key_O, CONTROL))
    studies = user.window.studies
    user.wait(lambda: studies.isVisible() and studies.form.models.count() == 5)
    assert "3 participants" in studies.form.given.text() and "'Shape', 'Colour' and 'Size'" in studies.form.given.text()
    for name, value in (("folds", "0"), ("starts", "1")):
        user.type(studies.form.numbers[name], value)
    results = results_of(user, studies)
    by_bic = {row["model"]: row for row in rows_of(results.tables["comparison"]) if row["criterion"] == "bic"}
    assert list(by_bic) == ["mixture", "prototype", "exemplar", "alcove", "sustain"]
    assert by_bic["prototype"]["difference"] > 20 > by_bic["exemplar"]["difference"]

    user.click(studies.outcome.methods)
    assert "5 models by maximum likelihood to 144 responses of 3 participants" in QGuiApplication.clipboard().text()
    (folder := tmp_path / "paper").mkdir()
    user.answering_file_dialog(folder, lambda: user.click(studies.outcome.save))
    user.wait(lambda: "Saved" in studies.banner.text.text())
    assert (folder / "methods.txt").read_text("utf-8").strip() == results.methods
    assert pd.read_csv(folder / "comparison.csv")["total"].tolist() == pytest.approx(
        results.tables["comparison"]["total"]
    )
    assert_journal_pdf(folder / "bic.pdf", 120, 90, "Compared by BIC", "exemplar")


def test_a_renewal_design_is_given_to_seven_models_and_alpha_is_swept(user, monkeypatch):
    monkeypatch.setattr("cogsim.ui.studies.window.FEW_LEARNERS", 1)
    user.choose_model("rescorla-wagner")
    type_design(user, RENEWAL)
    user.click(user.window.sidebar.compare)
    studies = user.window.studies
    user.wait(lambda: studies.outcome.results)
    results, tabs = studies.outcome.results, studies.form.models
    (tests,) = on_show(studies)
    assert [name for _, name in tests.x.ticks] == LEARNERS
    renewal, control = tests.legend
    assert (renewal.label, control.label) == ("renewal", "control")
    assert renewal.y.tolist() == [results.run(cell).summary()["predictions"][8] for cell in range(1, 8)]
    assert (renewal.y > control.y)[:5].all()
    assert RENEWAL.replace("\n", " / ") in results.methods
    user.choose(studies.outcome.figures, "Predictions (all 7)")
    assert [figure.title for figure in on_show(studies)] == [f"Predictions ({name})" for name in LEARNERS]
    assert len({(figure.y.limits, *((m.label, m.tone) for m in figure.legend)) for figure in on_show(studies)}) == 1

    tabs.setCurrentIndex(6)
    user.click(tabs.remove)
    table = tabs.tables["latent-cause"]
    table.setCurrentCell([table.cell(row, 0).text() for row in range(table.rowCount())].index("alpha (α)"), 0)
    give_the_keys(user, studies)
    user.qtbot.keyClick(table, Key.Key_Space)
    results_of(user, studies)
    assert all("α" in figure.x.label for figure in on_show(studies))
    slopes = [np.ptp(next(m for m in figure.marks if isinstance(m, Line)).y) > 0 for figure in on_show(studies)]
    assert slopes == [False, False, False, False, True, False]

    studies.hide()
    user.refocus()
    type_design(user, "4 A+; test A")
    user.key(Key.Key_T, CONTROL)
    user.wait(studies.banner.isVisible)
    user.click(studies.banner.buttons["Use them here"])
    assert len(studies.form.fields()["conditions"]["your design"]["data"]["rows"]) == 5


def test_tab_reaches_every_control_and_each_has_a_name(user):
    user.choose_model("rescorla-wagner")
    studies = user.open_studies()
    results_of(user, studies)
    tabs = studies.form.models
    user.click(tabs.add)
    user.click(tabs.menu, tabs.menu.actionGeometry(tabs.rest).center())
    assert list(tabs.tables) == LEARNERS
    give_the_keys(user, studies)
    for kind in range(studies.form.kind.count()):
        studies.form.kind.setCurrentIndex(kind)
        studies.form.kind.setFocus()
        reached = {}
        for _ in range(60):
            user.qtbot.keyClick(studies.focusWidget(), Key.Key_Tab)
            reached[studies.focusWidget()] = None
        order = list(reached)
        landmarks = [
            tabs.add,
            tabs.tabBar(),
            tabs.currentWidget(),
            studies.run_button,
            studies.outcome.figures,
            studies.outcome.grid,
        ]
        assert [each for each in order if each in landmarks] == landmarks
        controls = [each for each in studies.findChildren(QWidget) if each.isVisible() and each.isEnabled()]
        assert {
            each for each in controls if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        } <= set(reached)
        assert [
            each
            for each in reached
            if not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()))
        ] == []

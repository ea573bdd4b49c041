"""Declaring the roles of a data file's columns in the import dialog. Every response is simulated."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt

import cogsim
from tests.studies.test_response_columns import TRIALS, categories, conditioning, likelihoods
from tests.ui.test_importing import give_role, pick, select_column
from tests.ui.test_window import Key, drop


def settle(user, dialog):
    user.wait(lambda: dialog.isVisible() and dialog.summary.text() != "Reading…")


def value_at(panel, text, column):
    row = [panel.values.item(row, 0).text() for row in range(panel.values.rowCount())].index(text)
    return panel.values.visualItemRect(panel.values.item(row, column))


def lab_file(path, seed):
    clean = categories(seed)
    clean.loc[5, "response"] = None
    lab = clean.assign(Muster=clean[["a", "b", "c"]].astype(str).sum(axis=1), Art="Haupt").drop(columns=["a", "b", "c"])
    lab = lab.assign(response=lab["response"].fillna("0")).rename(columns={"participant": "Vp", "response": "Antwort"})
    lab.loc[lab["trial"] == 1, "Art"] = "Übung"
    lab.to_csv(path, index=False)
    return clean[clean["trial"] > 1].reset_index(drop=True)


def test_a_labs_file_is_declared_fitted_and_saved_and_the_choices_are_offered_again(user, tmp_path):
    clean, dialog = lab_file(tmp_path / "first.csv", 1), user.window.opener.dialog
    drop(user, tmp_path / "first.csv")
    user.refocus()
    assert dialog.summary.text() == "Which column is the response?" and not dialog.confirm.isEnabled()
    assert dialog.file_preview.rows.headerData(0, Qt.Orientation.Horizontal) == "Vp\nparticipant?\nidentifier"
    give_role(user, dialog.file_preview, "Antwort", "response")
    assert "include '0', but the categories" in dialog.problem.text() and not dialog.confirm.isEnabled()
    panel = dialog.panel
    user.click(panel.values.viewport(), value_at(panel, "0", 2).center())
    user.qtbot.keyClicks(dialog.focusWidget(), "NA")
    user.qtbot.keyClick(dialog.focusWidget(), Key.Key_Return)
    user.wait(lambda: dialog.confirm.isEnabled())
    select_column(user, dialog.file_preview, "Art")
    user.click(panel.values.viewport(), value_at(panel, "Übung", 0).topLeft() + QPoint(9, 10))
    settle(user, dialog)
    select_column(user, dialog.file_preview, "Muster")
    assert panel.split.isChecked()
    assert dialog.summary.text() == "3 participants, 141 trials (47 for each learner)"
    assert "3 features" in dialog.details.text() and "2 categories: 'A' and 'B'; 140 choices" in dialog.details.text()
    user.click(dialog.confirm)

    studies = user.window.studies
    user.wait(lambda: studies.isVisible() and studies.form.models.count() == 5)
    responses = studies.form.fields()["responses"]
    assert likelihoods(**responses) == likelihoods(clean)
    user.answering_file_dialog(tmp_path / "fit.toml", lambda: user.click(studies.save))
    studies.open(tmp_path / "fit.toml")
    user.click(studies.form.columns)
    user.wait(studies.import_dialog.isVisible)
    assert studies.import_dialog.summary.text().startswith("3 participants, 141 trials")
    assert studies.import_dialog.confirm.text() == "Open"
    studies.import_dialog.reject()

    lab_file(tmp_path / "second.csv", 2)
    drop(user, tmp_path / "second.csv")
    settle(user, dialog)
    assert "first.csv" in dialog.recalled_note.text() and dialog.summary.text().startswith("3 participants, 141 trials")
    user.click(dialog.start_afresh_button)
    settle(user, dialog)
    assert dialog.summary.text() == "Which column is the response?"


def test_trials_for_a_run_are_asked_about(user, tmp_path):
    clean = conditioning().drop(columns="response")
    clean.rename(columns={"participant": "ID"}).assign(cue=(clean["cue"] == "B") + 1).to_csv(
        tmp_path / "rats.csv", index=False
    )
    user.choose_model("kalman")
    drop(user, tmp_path / "rats.csv")
    user.refocus()
    dialog = user.window.opener.dialog
    assert dialog.summary.text() == f"3 participants, 144 trials ({TRIALS} for each learner)"
    assert dialog.details.text().startswith("2 cues") and dialog.confirm.text() == "Accept the suggestions"
    user.click(dialog.confirm)
    user.refocus()
    user.wait(lambda: user.data.source == "rats.csv" and user.snapshot.run)
    (expected := cogsim.start("kalman", clean)).sweep()
    assert user.snapshot.run.timeline.traces["prediction"][0] == pytest.approx(expected.summary()["predictions"])


def test_trials_that_were_opened_for_another_model_are_asked_about_when_they_come_to_be_trials(user, tmp_path):
    (tmp_path / "rats.csv").write_text("ID,bell,lamp,US\n" + "1,1,0,1\n1,0,1,0\n" * 3 + "2,1,1,1\n2,0,1,0\n" * 3)
    drop(user, tmp_path / "rats.csv")
    user.wait(lambda: user.data.source == "rats.csv")
    user.choose_model("kalman")
    user.window.opener.use_last_models_stimuli()
    user.wait(lambda: "Columns…" in user.window.banner.buttons)
    user.click(user.window.banner.buttons["Columns…"])
    settle(user, dialog := user.window.opener.dialog)
    assert dialog.summary.text() == "2 participants, 12 trials (6 for each learner)"
    user.click(dialog.confirm)
    user.refocus()
    user.wait(lambda: user.data.source == "rats.csv" and user.snapshot.run)


def test_once_hidden_rows_are_settled_the_table_is_known_for_responses(user, tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx", engine="openpyxl") as book:
        conditioning().to_excel(book, sheet_name="data", index=False)
        book.sheets["data"].row_dimensions[2].hidden = True
    drop(user, tmp_path / "lab.xlsx")
    user.refocus()
    dialog = user.window.opener.dialog
    assert "hidden rows (2)" in dialog.problem.text() and not dialog.confirm.isEnabled()
    pick(user, dialog.controls.by_name["hidden"], "false")
    assert dialog.holds.currentData() == "conditioning" and dialog.summary.text().startswith("3 participants, 143")


def test_an_array_with_three_axes_opens_as_a_relation(user, tmp_path):
    np.save(tmp_path / "links.npy", np.random.default_rng(1).integers(2, size=(2, 70, 70)))
    user.choose_model("irm")
    drop(user, tmp_path / "links.npy")
    user.wait(lambda: user.data.source == "links.npy" and user.snapshot.run)
    assert user.snapshot.setup.model.name == "irm" and len(user.data.columns) == 4


def test_a_square_table_is_asked_about_with_a_button_for_each_answer(user, tmp_path):
    np.save(tmp_path / "square.npy", np.random.default_rng(1).integers(0, 4, (5, 5)) * (1 - np.eye(5)))
    user.choose_model("forms")
    drop(user, tmp_path / "square.npy")
    banner = user.window.banner
    user.wait(lambda: user.data.source == "square.npy" and "Relations" in banner.buttons)
    assert user.snapshot.setup.model.name == "forms" and "Features" in banner.buttons
    user.click(banner.buttons["Relations"])
    user.wait(lambda: user.snapshot.run)
    assert user.snapshot.setup.params.taken_as == "relations"

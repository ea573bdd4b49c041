"""Intervening in a run, branching, running studies and reopening figures, with the mouse and keys."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

import cogsim
from cogsim.session.study_files import last_study_file
from tests.studies.simulated_people import ratings

Key, Modifier = Qt.Key, Qt.KeyboardModifier
CONTROL, SHIFT = Modifier.ControlModifier, Modifier.ShiftModifier


@pytest.fixture
def studies(user):
    return user.open_studies()


def tick(user, table, name, text):
    row = next(row for row in range(table.rowCount()) if table.cell(row, 0).text().split()[0] == name)
    user.click(table.viewport(), table.visualItemRect(table.cell(row, 1)).center())
    user.type(table.indexWidget(table.currentIndex()), text)
    user.wait(lambda: table.cell(row, 0).checkState() == Qt.CheckState.Checked)


def test_a_forced_choice_makes_a_branch_and_can_be_undone(user):
    bars = user.window.decision.bars
    user.key(Key.Key_Right, times=3)
    first, new = user.snapshot.run.decision, bars.rows[-1]
    assert first.chosen != new
    user.click(bars, bars.row_of(new).center().toPoint())
    assert (user.snapshot.run.decision.subject, user.snapshot.run.decision.chosen) == (first.subject, new)

    user.key(Key.Key_B, CONTROL | SHIFT)
    old, forced = user.main_pane.drawn.runs
    assert (old.label, forced.label) == ("run 1", "run 2 (the main run)")
    assert (old.decision.chosen, forced.decision.chosen) == (first.chosen, new)
    user.key(Key.Key_Right)
    assert {run.decision.subject for run in user.main_pane.drawn.runs} == {"Reseat item 4"}
    user.key(Key.Key_B, CONTROL | SHIFT)
    assert user.main_pane.panel.is_plain

    user.key(Key.Key_Z, CONTROL)
    assert user.snapshot.run.decision.chosen == first.chosen


def test_an_item_is_selected_and_dragged_to_another_cluster(user):
    def assignment():
        found = []
        user.window.worker.submit(
            lambda work: work.workspace.run.chain.checkpoint().latent_state["assignment"], done=found.append
        )
        user.wait(lambda: found)
        return found[0]

    user.key(Key.Key_Right, SHIFT, times=5)
    before, points = assignment(), user.data.values
    item, other = points[:, 0].argmin(), points[:, 0].argmax()
    assert before[item] != before[other]
    user.stroke(points[item])
    assert user.window.stimuli.selected == item and user.window.interventions.card.isVisible()
    user.stroke(points[item], points[other])
    np.testing.assert_array_equal(assignment(), np.where(np.arange(len(points)) == item, before[other], before))


@pytest.mark.long
def test_an_exported_figure_and_the_copied_script_bring_the_run_back(user, tmp_path, monkeypatch):
    window = user.window
    user.key(Key.Key_Right, SHIFT, times=2)
    user.slide("alpha", 30)
    user.key(Key.Key_Right, SHIFT, times=4)
    alpha, whereabouts = user.snapshot.setup.params.alpha, window.timeline.whereabouts.text()
    user.export("Clusters", tmp_path / "clusters.pdf")

    user.key(Key.Key_C, CONTROL | SHIFT)
    monkeypatch.chdir(tmp_path)
    exec(QGuiApplication.clipboard().text(), made := {})
    loaded = cogsim.load(tmp_path / "clusters.pdf").summary()
    np.testing.assert_array_equal(made["summary"]["coassignment"], loaded["coassignment"])

    user.choose_model("coin")
    window.open_paths([tmp_path / "clusters.pdf"])
    user.wait(lambda: user.snapshot.setup.model.name == "mixture")
    assert user.snapshot.setup.params.alpha == alpha
    assert window.timeline.whereabouts.text() == f"Run 2.  {whereabouts}"  # the first is kept


def test_a_sweep_is_declared_run_saved_and_opened_as_a_run(user, studies, tmp_path):
    form = studies.form
    for name, value in (("learners", "2"), ("sweeps", "10")):
        user.type(form.numbers[name], value)
    tick(user, form.models.currentWidget(), "alpha", "0.5, 5")
    results = user.run_study()
    assert results.tables["means"]["alpha"] == [0.5, 5]
    user.answering_file_dialog(tmp_path / "mine.toml", lambda: user.click(studies.save))
    assert cogsim.study(tmp_path / "mine.toml", workers=1).report() == results.report()
    studies.outcome.grid.selectRow(1)
    user.click(studies.outcome.open)
    user.wait(lambda: user.snapshot.setup.params.alpha == 5 and user.snapshot.run.timeline.now == 10)
    assert cogsim.study(last_study_file(), workers=1).report() == results.report()


@pytest.mark.long
def test_a_fit_is_checked_by_recovery_and_is_still_there(user, studies, tmp_path):
    form = studies.form
    ratings(0.1, 0.4).to_csv(tmp_path / "responses.csv", index=False)
    form.kind.setCurrentIndex(form.kind.findData("fit"))
    form.models.show_models({"RW": {"model": "rescorla-wagner", "fit": {"rate": [0.01, 1]}}})
    user.answering_file_dialog(tmp_path / "responses.csv", lambda: user.click(form.file))
    user.wait(lambda: form.file.text() == "responses.csv")
    tick(user, form.models.currentWidget(), "rate", "0.05 to 0.6")
    fits = user.run_study()
    assert fits.tables["parameters"]["value"][::4] == pytest.approx([0.1, 0.4], abs=0.03)
    user.click(studies.outcome.recover)
    user.wait(lambda: studies.outcome.results)
    assert studies.outcome.results.tables["recovery"]["r"][0] > 0.9
    studies.earlier_menu.actions()[-2].trigger()
    assert studies.outcome.results is fits and form.kind.currentData() == "fit"

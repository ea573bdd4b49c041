"""Opening a fitted participant from the window of studies. Every response is simulated."""

import pytest
import tomli_w
from PySide6.QtCore import Qt

from tests.studies.test_fitted_participant import LEARNERS, RATINGS, responses_in, trials_of


def test_a_participant_opens_in_the_chosen_condition_and_steps(user, tmp_path):
    RATINGS.to_csv(tmp_path / "ratings.csv", index=False)
    study = {"kind": "fit", "starts": 1, "folds": 0, "models": LEARNERS, "responses": {"data": "ratings.csv"}}
    (tmp_path / "fit.toml").write_text(tomli_w.dumps(study))
    user.window.open_paths([tmp_path / "fit.toml"])
    user.run_study()
    outcome = user.window.studies.outcome
    assert not outcome.open.isEnabled()  # a row of the comparison is about everyone
    user.choose(outcome.tables, "Fits")
    user.choose(outcome.sessions, "condition evening")
    outcome.grid.selectRow(3)
    assert outcome.open.text() == "Open the participant"
    user.click(outcome.open)

    def trial_marked():
        figure = user.main_pane.figure
        return figure and [mark.x[0] for mark in figure.marks if mark.label == "this trial"]

    user.wait(lambda: trial_marked() == [1] and user.main_pane.drawn.overlay)
    figure = user.main_pane.figure
    assert {"RW", "Kalman"} <= {mark.label for mark in figure.legend}
    assert responses_in(figure) == pytest.approx(trials_of("Bartholomew", "evening")["response"].dropna())
    assert user.window.board.comparisons.main_run_label == "Main run (Kalman)"
    user.refocus()
    user.key(Qt.Key.Key_Right, times=2)
    user.key(Qt.Key.Key_Left)
    user.wait(lambda: trial_marked() == [2])
    assert user.snapshot.run.decision.items == (1,)

    stimuli = user.window.stimuli
    stimuli.commit("delete a trial", stimuli.table.without_rows([0]))
    user.wait(lambda: user.snapshot.setup.participant is None and user.main_pane.key != "participant")
    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait(lambda: user.main_pane.key == "participant" and user.main_pane.drawn.overlay)

    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait(lambda: user.snapshot.setup.participant is None and user.main_pane.key != "participant")

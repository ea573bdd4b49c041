"""A fitted participant's run: reaching each condition, drawing the responses, and saving them. All are simulated."""

import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.board.drawing import DrawingSettings, draw_panel
from cogsim.board.panel import FITTED_MODEL, PARTICIPANT_PANEL, Board, Panel
from cogsim.engine.convergence import convergence_of
from cogsim.engine.exported import exported
from cogsim.engine.reporting.script import script
from cogsim.engine.storage import project, recipe
from cogsim.errors import InputError
from cogsim.figures import Line, Points
from cogsim.figures.export import embed_recipe
from cogsim.models import find
from cogsim.session.figure_script import figure_script
from cogsim.session.row_runs import runs_of_row
from cogsim.session.workbench import Workbench
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.withheld_data import DataLeftOut
from cogsim.studies.tidy import rows_of

NAMES, TASKS = ("Annika", "Bartholomew"), ("morning", "evening")
LEARNERS = {
    "RW": {"model": "rescorla-wagner", "fit": {"rate": [0.01, 1]}},
    "Kalman": {"model": "kalman", "fit": {"diffusion": [0.001, 1]}},
}
EXEMPLAR = {"GCM": {"model": "exemplar", "fit": {"sensitivity": [0.1, 10]}}}


def delta_rule(trials, rate):
    weights, predictions = {"tone": 0.0, "light": 0.0}, []
    for cue, outcome in zip(trials["cue"], trials["outcome"], strict=True):
        predictions.append(weights[cue])
        weights[cue] += rate * (outcome - weights[cue])
    return np.array(predictions)


def raters():
    """Two people who rate from about 10 to 90 in two conditions, and each leave the fourth trial unanswered."""
    rng, sessions = np.random.default_rng(1), []
    for (name, rate), task in product(zip(NAMES, (0.15, 0.5), strict=True), TASKS):
        trials = pd.DataFrame({"cue": rng.choice(["tone", "light"], 20)})
        trials["outcome"] = (rng.random(20) < np.where(trials["cue"] == "tone", 0.8, 0.2)).astype(int)
        trials["response"] = (10 + 80 * delta_rule(trials, rate) + rng.normal(0, 4, 20)).round(3)
        trials.loc[3, "response"] = np.nan
        sessions.append(trials.assign(participant=name, condition=task))
    return pd.concat(sessions, ignore_index=True)


RATINGS = raters()


def fit(data, models=LEARNERS, responses=None, **fields):
    fields = {"kind": "fit", "starts": 1, "folds": 0, "models": models, **fields}
    return cogsim.study(fields | {"responses": {"data": data, **(responses or {})}}, workers=1)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / "ratings.csv"
    RATINGS.to_csv(path, index=False)
    return fit(str(path))


def trials_of(name, task):
    return RATINGS[(RATINGS["participant"] == name) & (RATINGS["condition"] == task)]


def fitted_values(results, cell):
    return {row["parameter"]: row["value"] for row in rows_of(results.tables["parameters"]) if row["cell"] == cell}


def by_trial(marks):
    """The y of these marks in order of x, without the breaks in a line."""
    x, y = np.concatenate([mark.x for mark in marks]), np.concatenate([mark.y for mark in marks])
    return y[np.argsort(x)[: np.isfinite(x).sum()]]


def line_in(figure, label="expected by the model"):
    return by_trial([mark for mark in figure.marks if isinstance(mark, Line) and mark.label == label])


def responses_in(figure):
    return by_trial([mark for mark in figure.marks if isinstance(mark, Points) and mark.label.startswith("responses")])


def opened(results, cell, title, work=None):
    work = work or Workbench(find("coin"))
    work.open_participant(runs_of_row(results, {"cell": cell})[title].entry())
    work.workspace.start()
    return work


def on_board(work):
    main = work.main_run
    work.board_runs.follow([PARTICIPANT_PANEL], main)
    runs = work.board_runs.runs_of(PARTICIPANT_PANEL, main)
    return draw_panel(PARTICIPANT_PANEL, runs, main.chains, DrawingSettings(convergence_of, with_decision=True)).overlay


def test_each_condition_is_reached_by_its_name(results):
    for task in TASKS:
        expected = delta_rule(trials_of("Bartholomew", task), fitted_values(results, 3)["rate"])
        assert results.run(3, condition=task).summary()["predictions"] == pytest.approx(expected)
    assert results.run(cell=3, learner=2).setup.data.digest == results.run(3, condition="morning").setup.data.digest
    with pytest.raises(InputError, match=r"no condition called 'noon'\. Choose from 'morning' and 'evening'"):
        results.run(3, condition="noon")
    with pytest.raises(InputError, match=r"no participant called 'Annika'\. Choose from 'Bartholomew'"):
        results.run(3, participant="Annika")


def test_each_member_of_a_group_is_reached_and_has_their_own_responses():
    same_trials = pd.concat([trials_of("Annika", "morning")] * 2).assign(participant=np.repeat([7, 12], 20))
    same_trials["response"] += np.repeat([0, 5], 20)
    group = fit(same_trials, responses={"by": "group"})
    assert list(runs_of_row(group, {"cell": 1, "participant": "all"})) == ["participant 7", "participant 12"]
    given = same_trials.dropna().groupby("participant")["response"]
    assert responses_in(group.run(1, participant=12).figure("participant")) == pytest.approx(given.get_group(12))
    work = Workbench(find("coin"))
    for name in (7, 12):  # the other model's run is the same for both, but for the responses
        assert responses_in(on_board(opened(group, 1, f"participant {name}", work))) == pytest.approx(
            given.get_group(name)
        )
    assert [each.name for each in work.stimulus_sets()] == ["participant 12"]

    # A run that is adopted is not taken for a branch of someone else's, who had the same trials.
    opened(group, 2, "participant 7", work).adopt(PARTICIPANT_PANEL, ((FITTED_MODEL, "RW"),))
    assert (work.model.name, work.workspace.stimuli_name) == ("rescorla-wagner", "participant 7")


def test_a_recovery_reaches_its_conditions_without_the_real_responses():
    fields = {"kind": "recover", "participants": 3, "starts": 1, "responses": {"data": RATINGS}, **LEARNERS["RW"]}
    recovery = cogsim.study(fields, workers=1)
    run = recovery.run(2, condition="evening")
    expected = delta_rule(trials_of("Bartholomew", "evening"), run.setup.params.rate)
    assert run.summary()["predictions"] == pytest.approx(expected)
    assert run.setup.participant is None


def test_a_simulation_takes_no_condition():
    simulated = cogsim.study({"model": "rescorla-wagner", "text": "4 A+"}, workers=1)
    with pytest.raises(InputError, match="Only a fit or a recovery"):
        simulated.run(1, condition="easy")


def test_a_row_that_names_its_condition_opens_that_one(results):
    assert list(runs_of_row(results, {"cell": 1})) == ["condition morning", "condition evening"]
    (run,) = runs_of_row(results, {"cell": 1, "participant": "Annika", "condition": "evening"}).values()
    assert run.entry().stimuli_name == "participant Annika, condition evening"
    assert runs_of_row(results, {"model": "RW"}) == {}


def test_the_board_has_every_model_on_the_scale_of_the_ratings(results):
    work = opened(results, 4, "condition evening")
    assert work.model.name == "kalman" and work.workspace.active_run.position.decisions == 1
    trials, values = trials_of("Bartholomew", "evening"), fitted_values(results, 3)
    answered = trials["response"].notna().to_numpy()
    figure = on_board(work)
    assert responses_in(figure) == pytest.approx(trials["response"][answered])
    expected = values["intercept"] + values["slope"] * delta_rule(trials, values["rate"])
    assert line_in(figure, "RW") == pytest.approx(expected[answered])

    # The lines of both conditions give back the likelihood that the fit reported.
    figures = [figure, on_board(opened(results, 4, "condition morning"))]
    errors = np.concatenate([responses_in(each) - line_in(each, "Kalman") for each in figures])
    noise = fitted_values(results, 4)["noise"]
    log_likelihood = np.sum(-0.5 * (errors / noise) ** 2 - np.log(noise * np.sqrt(2 * np.pi)))
    assert log_likelihood == pytest.approx(results.tables["fits"]["log_likelihood"][3])


def test_a_change_of_parameter_moves_only_the_main_runs_line_and_an_edit_removes_the_responses(results):
    work = opened(results, 1, "condition morning")
    before = on_board(work)
    work.workspace.set({"rate": 0.9})
    work.workspace.active_run.step()
    after, values, trials = on_board(work), fitted_values(results, 1), trials_of("Annika", "morning")
    expected = values["intercept"] + values["slope"] * delta_rule(trials, 0.9)
    assert line_in(after, "RW") == pytest.approx(expected[trials["response"].notna()])
    assert line_in(after, "Kalman") == pytest.approx(line_in(before, "Kalman"))
    assert "Changed since the fit: η = 0.9 (RW)" in after.caption and "Changed" not in before.caption
    assert [mark.x[0] for mark in after.marks if mark.label == "this trial"] == [2]
    work.edit(work.model, work.workspace.setup.data.without_rows([0]))
    assert "participant" not in [view.name for view in work.workspace.setup.views]


def test_choices_are_shown_as_the_share_correct_in_blocks():
    rng = np.random.default_rng(2)
    trials = pd.DataFrame(rng.integers(2, size=(40, 3)), columns=["shape", "colour", "size"])
    trials["category"] = np.where(trials["shape"] == 1, "A", "B")
    trials["response"] = np.where((rng.random(40) < 0.8) == (trials["shape"] == 1), "A", "B")
    fitted = fit(trials, EXEMPLAR)
    run, lapse = fitted.run(1), fitted_values(fitted, 1)["lapse"]
    says_a = (1 - lapse) * run.summary()["responses"]["A"] + lapse / 2
    figure = run.figure("participant")
    assert figure.y.label == "P(correct)"
    is_correct = (trials["response"] == trials["category"]).to_numpy()
    assert responses_in(figure) == pytest.approx(is_correct.reshape(10, 4).mean(1))
    assert line_in(figure) == pytest.approx(np.where(trials["shape"], says_a, 1 - says_a).reshape(10, 4).mean(1))
    singly = figure.styled(choices={"Responses": "response = A", "Responses in a block": 1})
    assert line_in(singly) == pytest.approx(says_a)
    assert responses_in(singly).tolist() == (trials["response"] == "A").tolist()
    run.set(shuffle=3)
    with pytest.raises(InputError, match="Set shuffle back to 0"):
        run.figure("participant")


def test_yes_and_no_are_shown_against_the_probability_of_yes():
    trials = trials_of("Annika", "morning").dropna()
    trials = trials.assign(response=np.where(trials["response"] > 25, "yes", "no"))
    fitted = fit(trials, {"RW": LEARNERS["RW"]})
    values = fitted_values(fitted, 1)
    figure = fitted.run(1).figure("participant").styled(choices={"Responses in a block": 1})
    assert figure.y.label == "P(response = yes)"
    strengths = values["slope"] * delta_rule(trials, values["rate"]) + values["bias"]
    assert line_in(figure) == pytest.approx(1 / (1 + np.exp(-strengths)))
    assert responses_in(figure).tolist() == (trials["response"] == "yes").tolist()


def test_a_fit_by_item_shows_each_items_mean_and_is_saved(tmp_path):
    stimuli = pd.DataFrame({"name": list("wxyz"), "size": [0.1, 1.2, 2.3, 3.9], "category": list("AABB")})
    answers = pd.DataFrame({"item": list("zyxwz"), "response": [11.5, 30.5, 72.5, 88.5, 15.5]})
    fitted = cogsim.study(
        {"kind": "fit", "models": EXEMPLAR, "data": stimuli, "responses": {"data": answers}}, workers=1
    )
    run, values = fitted.run(1), fitted_values(fitted, 1)
    run.save(tmp_path / "items.cogsim")
    figure = cogsim.load(tmp_path / "items.cogsim").figure("participant")
    assert [name for _, name in figure.x.ticks] == list("zyxw")
    assert responses_in(figure).tolist() == [13.5, 30.5, 72.5, 88.5]
    assert line_in(figure) == pytest.approx(
        values["intercept"] + values["slope"] * run.summary()["predictions"]["A"][::-1]
    )


def test_a_project_keeps_the_participant_and_the_users_own_board(results, tmp_path):
    work = Workbench(find("rescorla-wagner"))
    work.boards[work.model] = Board(((Panel("design"),), (Panel("weights"),)))
    opened(results, 1, "condition evening", work)
    project.write(path := tmp_path / "work.cogsim", work.project())
    reopened = Workbench(find("coin"))
    reopened.open(project.read(path, find), path)
    reopened.workspace.start()
    assert list(reopened.boards[reopened.model]) == [PARTICIPANT_PANEL, Panel("weights")]
    for name in LEARNERS:
        assert line_in(on_board(reopened), name).tolist() == line_in(on_board(work), name).tolist()
    assert responses_in(on_board(reopened)).tolist() == responses_in(on_board(work)).tolist()


def test_an_exported_figure_withholds_the_participant_and_is_rebuilt_from_their_file(results, tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.studies.rebuilding.withheld_data.recent_data", list)
    work = opened(results, 3, "condition evening")
    figure = exported(work.composition([PARTICIPANT_PANEL]))
    assert figure.caption.startswith("Participant 2 of 2, condition evening")
    figure.save(path := tmp_path / "person.svg")
    contents = recipe.RECIPE_ARCHIVE.unpack(io.BytesIO(embed_recipe.recipe_in(path)))
    written = json.dumps(contents)  # this would fail on an array of cells
    assert not any(secret in written for secret in (*NAMES, *TASKS, "ratings", '"tone"'))
    assert "Bartholomew" not in path.read_text("utf-8")
    with pytest.raises(DataLeftOut, match="It needs 80 rows and 5 columns, from a file"):
        rebuild(path, {})
    RATINGS.to_csv(tmp_path / "renamed.csv", index=False)
    rebuilt = rebuild(path, {})
    assert not rebuilt.differing
    again = exported(rebuilt.composition)
    assert responses_in(again).tolist() == responses_in(figure).tolist() and again.caption == figure.caption
    assert line_in(again, "Kalman").tolist() == line_in(figure, "Kalman").tolist()


def test_a_figure_has_the_responses_and_the_name_only_when_asked(results, tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.studies.rebuilding.withheld_data.recent_data", list)
    figure = results.run(3).figure("participant")
    figure.save(path := tmp_path / "person.svg", data=True)
    contents = recipe.RECIPE_ARCHIVE.unpack(io.BytesIO(embed_recipe.recipe_in(path)))
    assert "Bartholomew" not in json.dumps(contents, default=str)
    assert responses_in(exported(rebuild(path, {}).composition)).tolist() == responses_in(figure).tolist()
    named = results.with_participants_named(True).run(3).figure("participant")
    assert named.caption.startswith("Participant Bartholomew")


def test_a_script_never_asks_for_the_view_that_it_cannot_draw(results):
    run = results.run(1)
    assert "'weights'" in (text := script(run, ["participant", "weights"])) and "participant.pdf" not in text
    with pytest.raises(InputError, match="cogsim rebuild"):
        figure_script(run.figure("participant").composition)

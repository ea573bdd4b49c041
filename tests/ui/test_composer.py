"""Building a model from parts in the window, with real clicks and keys."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

import cogsim
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.storage import project
from cogsim.models import find
from cogsim.resources import FOLDER
from cogsim.session.composing import offer_for
from cogsim.session.workbench import Workbench
from tests.harness.runs import example_run


def choose(user, field, text):
    user.wait(lambda: field.options.findText(text) >= 0)
    user.choose(field.options, text)
    user.wait(lambda: any(each.is_chosen and each.title == text for each in field.choice.options))


def keep_as(user, name):
    def answer():
        dialog = QApplication.activeModalWidget()
        user.qtbot.keyClicks(dialog.focusWidget(), name)
        user.qtbot.keyClick(dialog, Qt.Key.Key_Return)

    QTimer.singleShot(0, answer)
    user.click(user.window.composer.save)
    user.refocus()


@pytest.fixture
def composed(user):
    """The user has named a CRP and a sticky mixture of counts and categories."""
    user.window.open_paths([FOLDER / "examples" / "lapses.csv"])
    user.wait(lambda: len(user.data) == 60)
    user.click(user.window.sidebar.compose)
    choices = user.window.composer.choices
    user.wait(lambda: choices.columns)
    choose(user, choices.columns[0], "Counts (Gamma-Poisson)")
    keep_as(user, "plain")
    choose(user, choices.prior, "Sticky CRP")
    keep_as(user, "in runs")
    return user


def test_a_sticky_mixture_of_counts_is_built_compared_with_the_crp_saved_and_exported(composed, tmp_path):
    user, composer = composed, composed.window.composer
    assert "Poisson" in composer.description.equations.text and "z_{i-1}" in composer.description.equations.text
    assert {"λₖ", "z₁…"} <= {
        text for mark in composer.description.diagram.canvas.figure.marks for text in getattr(mark, "texts", ())
    }
    exact = composer.choices.algorithm.options.model().item(1)
    assert not exact.isEnabled() and "up to 18 items" in exact.text()

    user.choose(composer.named, "plain")
    user.wait(lambda: user.snapshot.setup.params.prior == "crp")
    user.click(composer.across)
    user.press("Sweep")
    user.wait(lambda: [run.label for run in user.main_pane.drawn.runs] == ["plain", "in runs"])
    assert not composer.isVisible() and not composer.description.isVisible()

    saved = []
    user.window.worker.submit(lambda work: saved.append(work.project()))
    user.wait(lambda: saved)
    project.write(tmp_path / "a.cogsim", saved[0])
    reopened = Workbench(find("mixture"))
    reopened.open(project.read(tmp_path / "a.cogsim", find), tmp_path / "a.cogsim")
    assert reopened.named_models[find("mixture")] == tuple(user.snapshot.named_models)

    user.export(None, tmp_path / "a.svg")
    assert all(name in (tmp_path / "a.svg").read_text("utf-8") for name in ("plain", "in runs"))


@pytest.mark.long
def test_a_study_of_the_named_compositions_finds_the_sticky_one_better_and_describes_both(composed):
    user = composed
    user.click(user.window.composer.study)
    studies = user.window.studies
    user.wait(lambda: list(studies.form.models.tables) == ["plain", "in runs"])
    user.run_study()
    results = studies.outcome.results
    assert "sticky Chinese restaurant" in results.methods and "'errors' was Poisson" in results.methods
    plain, in_runs = results.tables["comparison"]["held_out"]
    assert in_runs > plain + 10


def test_each_option_that_is_offered_runs_and_each_that_is_grey_is_refused_for_that_reason():
    setups = [
        example_run(*each).setup
        for each in (("irm", "purchases"), ("latent-cause", "renewal"), ("mixture", "creatures"))
    ]
    setups.append(setups[-1].changed({"prior": "pitman-yor", "alpha": -0.2, "discount": 0.5, "nu0": "learn"}))
    setups.append(example_run("mixture", "lapses").setup.changed({"prior": "temporal"}))
    for setup in setups:
        offer = offer_for(setup)
        options = [
            option for choice in (offer.prior, offer.algorithm, *offer.columns) if choice for option in choice.options
        ]
        assert any(option.reason_against for option in options)
        for option in options:
            if option.reason_against:
                with pytest.raises(cogsim.InputError) as refusal:
                    setup.changed(option.changes).algorithm()
                assert str(refusal.value) == option.reason_against
            else:
                assert setup.changed(option.changes).algorithm()


def test_methods_name_the_prior_and_each_columns_likelihood():
    text = methods(example_run("mixture", "lapses"))
    assert "sticky Chinese restaurant" in text and "'pace' was categorical" in text and "Gaussian" not in text

"""Every algorithm of every model obeys the first four laws that engine/protocol.py states."""

import numpy as np
import pytest

import cogsim
from cogsim.engine import tempering
from cogsim.engine.chain import Chain
from cogsim.engine.params import as_text
from cogsim.engine.playback import sweep_briefly
from cogsim.engine.reporting import run_report
from cogsim.engine.reporting.timeline import timeline_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.models import REGISTRY
from tests.engine.cases import CASES, first_of_each_kind
from tests.harness.cases import long_except
from tests.harness.runs import assert_same_run

SWEEPS = 4
every_case = pytest.mark.parametrize("setup", long_except(CASES, *first_of_each_kind()))
MODELS_WITH_A_CHOICE_OF_PRIOR = ("mixture", "irm", "crosscat", "features")
CHAINS = {name: CASES[name] for name in sorted(first_of_each_kind()) if not CASES[name].algorithm().one_pass}
CHANGED_BY_DEFAULT = [
    next(name for name, setup in CHAINS.items() if setup.model.name == model) for model in MODELS_WITH_A_CHOICE_OF_PRIOR
]


@pytest.fixture(autouse=True)
def frequent_exchanges(monkeypatch):
    """Otherwise these short runs would end before their first exchange with a heated replica."""
    monkeypatch.setattr(tempering, "sweeps_between_exchanges", lambda algorithm: 1)


def straight(setup):
    run = Run(setup)
    run.sweep(SWEEPS)
    return run


def unfinished(run):
    return run.position.sweep < SWEEPS and not run.finished


def test_the_cases_cover_every_choice_of_every_model():
    for model in REGISTRY.values():
        covered = [setup.params for setup in CASES.values() if setup.model is model]
        assert covered
        for spec in model.params.specs().values():
            if spec.kind == "choice" and not spec.control.live:
                assert {as_text(getattr(params, spec.name)) for params in covered} == set(spec.words)


@every_case
def test_chunking_changes_nothing(setup):
    stepped, chunked, rng = Run(setup), Run(setup), np.random.default_rng(1)
    while unfinished(stepped):
        stepped.step()
    while unfinished(chunked):
        chunked.chains.forward(min(int(rng.integers(1, 9)), stepped.position.decisions - chunked.position.decisions))
    assert_same_run(stepped, straight(setup))
    assert_same_run(chunked, straight(setup))


@every_case
def test_watching_changes_nothing_and_stopping_leaves_the_chains_level(setup):
    run, looks = Run(setup), []
    while unfinished(run):
        sweep_briefly(
            run.chains,
            SWEEPS - run.position.sweep,
            lambda ahead: looks.append(scene_of(run.chains)) or len(looks) % 2 == 0,
        )
        assert {chain.position.sweep for chain in run.chains} == {run.position.sweep}
    assert looks
    assert_same_run(run, straight(setup))


@every_case
def test_explaining_measuring_and_drawing_change_nothing(setup):
    run, end = Run(setup), straight(setup)
    while unfinished(run):
        scene = scene_of(run.chains, with_decision=True)
        assert all(view.draw(scene).title for view in setup.views)
        if scene.summary:
            run_report.report(run)
        timeline_of(run, 100)
        run.chains.forward(min(end.position.decisions // 5 + 1, end.position.decisions - run.position.decisions))
        assert str(run.decision)
    assert_same_run(run, end)


@every_case
def test_going_back_or_reopening_equals_never_having_stopped(setup, tmp_path):
    run, end = straight(setup), straight(setup)
    run.back(end.position.decisions * 3 // 5)
    assert run.position.decisions < end.position.decisions
    if not run.position.step:
        run.step()
    run.save(tmp_path / "mid.cogsim")
    reopened = cogsim.load(tmp_path / "mid.cogsim")
    np.testing.assert_allclose(reopened.decision.table, run.decision.table)
    for each in (run, reopened):
        each.sweep(SWEEPS - each.position.sweep)
        assert_same_run(each, end)


def live_changes(params):
    """Yield each change of a live parameter that can alter which hyperparameters a model has."""
    for spec in params.specs().values():
        if spec.control.live:
            yield from ({spec.name: word} for word in spec.words if word != getattr(params, spec.name))
            if spec.name in ("beta", "stickiness"):
                yield from ({spec.name: value} for value in (0.0, 1.0, 2.0))


@pytest.mark.parametrize("setup", long_except(CHAINS, *CHANGED_BY_DEFAULT))
def test_a_run_that_was_changed_on_the_way_reopens_and_goes_on_the_same(setup, tmp_path):
    for changes in live_changes(setup.params):
        run = Run(setup)
        run.sweep(1)
        try:
            run.set(**changes)
        except cogsim.InputError:
            continue
        for _ in range(2):  # straight after the change, and then a sweep later
            run.save(tmp_path / "changed.cogsim")
            reopened = cogsim.load(tmp_path / "changed.cogsim")
            for each in (run, reopened):
                each.sweep(1)
            assert_same_run(reopened, run)


@every_case
def test_kept_statistics_equal_a_rebuild(setup):
    """The statistics are compared through the next decision, whose probabilities are computed from them."""
    run = Run(setup)
    while unfinished(run):
        rebuilt = Chain.starting_at(run.algorithm, run.chain.checkpoint())
        rebuilt.run_to(run.position.decisions + 1)
        decision = run.step()
        assert (decision.subject, decision.chosen) == (rebuilt.decision.subject, rebuilt.decision.chosen)
        np.testing.assert_allclose(decision.table, rebuilt.decision.table, rtol=1e-6, atol=1e-9)

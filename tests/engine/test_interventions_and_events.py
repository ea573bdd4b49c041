"""Forcing, moving, flipping, running to an event, and branching."""

import numpy as np
import pytest

import cogsim
from cogsim.engine.replay import change_log, is_continuation_of
from cogsim.engine.run import Run
from cogsim.engine.series import join_blocks
from tests.engine.cases import CASES, first_of_each_kind
from tests.engine.test_run import example
from tests.harness.cases import long_except
from tests.harness.runs import fingerprint

BY_HAND = {name: CASES[name] for name in sorted(first_of_each_kind()) if CASES[name].algorithm().manual_edit}


def parts(run, *item):
    return set(run.algorithm.component_ids(run.chain.current.state, *item).tolist())


@pytest.mark.parametrize("setup", long_except(BY_HAND, *{s.model: name for name, s in BY_HAND.items()}.values()))
def test_a_move_or_flip_changes_that_item_is_logged_and_can_be_taken_back(setup):
    run = Run(setup)
    run.sweep(3)
    while not parts(run):
        run.sweep()
    before, own, part = run.branch(), parts(run, 2), min(parts(run))
    if run.algorithm.manual_edit == "move":
        run.move(2)
        assert not parts(run, 2) & parts(before)
    else:
        run.flip(2, part)
        assert parts(run, 2) == own ^ {part}
    assert all(parts(run, item) == parts(before, item) for item in (0, 1))
    assert [each.brief for each in change_log(run.chains.segments)] in (["moved"], ["flipped"])
    assert fingerprint(run, False)[1][1] == fingerprint(before, False)[1][1]  # the other chain
    run.sweep(2)
    run.back(run.position.decisions - before.position.decisions + 1)
    before.back()
    assert fingerprint(run) == fingerprint(before)


def test_what_cannot_be_done_by_hand_is_refused_and_changes_nothing():
    run = example()
    run.sweep(2)
    before = fingerprint(run)
    for verb, *arguments in ((run.move, 10**6), (run.move, 0, 99), (run.flip, 0, 0), (example("gp").move, 0)):
        with pytest.raises(cogsim.InputError):
            verb(*arguments)
    assert fingerprint(run) == before


def test_a_forced_choice_in_one_pass_holds_to_the_end_and_back_undoes_it():
    run = cogsim.start("mixture", [[0, 0, 0]] * 3, algorithm="local-map")
    run.step()
    assert run.branch().step().chosen == 0
    run.step(choose=1)
    run.sweep()
    assert run.summary()["coassignment"][0, 1] == 0
    run.back(2)
    run.sweep()
    assert run.summary()["coassignment"][0, 1] == 1


@pytest.mark.parametrize("model", ["mixture", "features"])
@pytest.mark.parametrize("event", ["birth", "death", "item"])
def test_until_stops_at_the_first_decision_where_it_happens(model, event):
    run = example(model)
    run.set(alpha=5)
    run.sweep(2)
    stepped, happened = run.branch(), False
    while not happened:
        before, decision = parts(stepped), stepped.step()
        after = parts(stepped)
        happened = {"birth": after - before, "death": before - after, "item": list(decision.items) == [4]}[event]
    assert run.until(event, 4 if event == "item" else None)
    assert fingerprint(run) == fingerprint(stepped)


def test_until_finds_a_split_and_a_crossing_or_says_that_there_was_none():
    run = example()
    run.set(alpha=10)
    assert run.until("split")
    count = len(parts(run))
    run.back()
    assert count == len(parts(run)) + 1
    run.sweep()
    first = run.position.sweep
    assert run.until("clusters", 7.5)
    above = join_blocks(run.chain.history.traces.blocks).arrays["clusters"][first - 1 :] > 7.5
    assert (above[:-1] != above[-1]).all()
    start = run.position.sweep
    assert (run.until("clusters", 1000, sweeps=3), run.position.sweep) == (False, start + 3)
    with pytest.raises(cogsim.InputError, match="birth"):
        run.until("brith")


def test_a_branch_shares_the_past_and_nothing_else():
    run = example()
    run.sweep(3)
    before, branch = fingerprint(run), run.branch()
    branch.sweep(2)
    assert is_continuation_of(branch.chains.segments, run.chains.segments) and not is_continuation_of(
        run.chains.segments, branch.chains.segments
    )
    assert fingerprint(run) == before
    run.move(0)
    assert not is_continuation_of(branch.chains.segments, run.chains.segments)


def test_a_forced_choice_is_forgotten_when_another_chain_goes_back_past_it():
    points = np.random.default_rng(0).normal(size=(6, 2))
    steered, straight = (cogsim.start("mixture", points, chains=2, split_merge=0) for _ in range(2))
    steered.chains.forward(2)
    assert steered.step(choose=0).outcome.startswith("Forced.")
    steered.sweep()
    steered.show_chain(1)
    steered.back(2)
    assert len(steered.chains.segments) == 1 and steered.position.decisions == 4
    for run in (steered, straight):
        run.sweep(4)
    np.testing.assert_array_equal(steered.summary(0)["coassignment"], straight.summary(0)["coassignment"])

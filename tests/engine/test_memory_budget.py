"""However long a run goes on, it keeps to its memory budget."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogsim.engine import history, series
from cogsim.engine.reporting import run_report
from cogsim.engine.reporting.timeline import timeline_of
from cogsim.engine.series import Series, join_blocks
from tests.engine.test_run import example

SMALL = 2**16


@pytest.fixture(scope="module", autouse=True)
def small_budgets():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(series, "SERIES_BUDGET", SMALL)
        patch.setattr(history, "EARLIER_SEGMENTS_BUDGET", 4 * SMALL)
        yield


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=20))
def test_chunking_never_changes_which_records_are_kept_even_as_they_widen(chunks):
    def records(first, count):
        numbers = np.arange(first, first + count)
        return {"z": (np.arange(1 + numbers[-1] // 100) <= numbers[:, None] // 100).astype(np.uint8)}

    pieces, first = Series(), 1
    for count in chunks:
        pieces, first = pieces.extended(first, records(first, count)), first + count
        assert pieces.size <= SMALL or pieces.capacity == series.MIN_CAPACITY
    whole = join_blocks(Series().extended(1, records(1, first - 1)).blocks)
    assert join_blocks(pieces.blocks).numbers.tolist() == whole.numbers.tolist()


@pytest.mark.parametrize(("model", "sweeps"), [("mixture", 20_000), ("features", 3_000)])
def test_a_long_run_stays_within_its_budget_and_can_still_be_taken_back(model, sweeps):
    run, short = example(model), example(model)
    for _ in range(10):
        run.sweep(sweeps // 10)
        for kept in (chain.history for chain in run.chains):
            assert max(kept.draws.size, kept.traces.size) <= SMALL or kept.draws.capacity == series.MIN_CAPACITY
            assert len(join_blocks(kept.draws.blocks).numbers) <= 2 * kept.draws.capacity
    assert len(set(np.diff(run.summary().sample.sweeps))) == 1
    run.chains.go_back_to(37)
    timeline_of(run, 100)
    run.sweep(63)
    short.sweep(100)
    assert run_report.report(run) == run_report.report(short)


def test_earlier_ranges_of_draws_share_one_budget():
    run = example()
    for change in range(12):
        run.sweep(400)
        run.set(alpha=2.0 + change)
    assert sum(leg.chains[0].size for leg in run.chains.segments[:-2]) <= history.EARLIER_SEGMENTS_BUDGET
    run.chains.go_back_to(300)
    short = example()
    short.sweep(300)
    assert run.chain.checkpoint().same_as(short.chain.checkpoint())
    assert run.summary()["k_posterior"].sum() == pytest.approx(1)


def test_draws_are_evenly_spaced_across_a_place_that_was_gone_back_to():
    run = example()
    run.sweep(8000)
    run.chains.go_back_to(600)
    run.sweep(200)
    assert len(set(np.diff(run.summary().sample.sweeps))) == 1


def test_earlier_ranges_keep_few_checkpoints():
    run = example()
    for change in range(4):
        [run.sweep() for _ in range(70)]
        run.set(alpha=2.0 + change)
    assert max(len(leg.chains[0].checkpoints) for leg in run.chains.segments[:-2]) <= history.MIN_CHECKPOINTS

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from cogsim.board.panel import Panel
from cogsim.engine.protocol import ModelView
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.models import find
from cogsim.session.faults import InternalError
from cogsim.session.pacing import Urgency, reuse_seconds
from cogsim.session.snapshot import WAITING_FOR_COMPILER, Snapshot, SnapshotMaker, arviz_loader
from cogsim.session.workbench import Workbench
from tests.harness.runs import run_with_two_modes
from tests.session.helpers import CLOUDS, points, small_mixture, started


@pytest.fixture(autouse=True)
def diagnostics_are_loaded() -> None:
    """Until they are, every snapshot of a run that has swept says that it lags."""
    arviz_loader().join()


def new_maker() -> SnapshotMaker:
    return SnapshotMaker(lambda: False)


def snapshot_of(
    work: Workbench, maker: SnapshotMaker | None = None, hurry: Urgency = Urgency.NONE, compiling: bool = False
) -> Snapshot:
    """Return a snapshot with the model's first three views."""
    views = [Panel(view.name) for view in work.workspace.setup.views[:3]]
    return (maker or new_maker()).take(work, views, 0, False, hurry, compiling)


def figures_in(snapshot: Snapshot) -> dict:
    """Return each view's figure or, in its place, a fault in cogsim or the words of a message."""
    contents = {panel.view: drawn.runs[0].content for panel, drawn in snapshot.panels.items()}
    return {name: each if isinstance(each, Figure | InternalError) else str(each) for name, each in contents.items()}


def test_a_snapshot_has_the_views_that_were_asked_for_and_stays_as_it_was_when_the_run_moves_on() -> None:
    work = small_mixture(sweeps=3)
    snapshot = snapshot_of(work)
    work.workspace.active_run.sweep(2)
    assert list(figures_in(snapshot)) == [view.name for view in snapshot.views[:3]]
    assert all(isinstance(figure, Figure) for figure in figures_in(snapshot).values()) and not snapshot.lagging
    assert snapshot.run is not None
    assert (snapshot.run.sweep, snapshot.run.chains, snapshot.run.at_start, snapshot.run.name) == (3, 1, False, "")


def test_a_run_is_named_once_it_has_a_branch() -> None:
    work = small_mixture(sweeps=1)
    work.workspace.run_tree.branch(work.workspace.active_run)
    state = snapshot_of(work).run
    assert state is not None and state.name == "run 2"


def test_a_selected_item_brings_its_history_and_its_cluster() -> None:
    work = small_mixture(sweeps=3)
    work.selected = 4
    snapshot = snapshot_of(work)
    assert isinstance(snapshot.item_history, Figure) and snapshot.run is not None
    assert snapshot.run.selected == work.workspace.setup.data.item(4) and sum(snapshot.run.parts.values()) == 1


def test_figures_are_reused_until_the_run_moves() -> None:
    work, maker = started("coin"), new_maker()
    first, same = snapshot_of(work, maker), snapshot_of(work, maker)
    work.workspace.back()
    moved = snapshot_of(work, maker)
    for name, figure in figures_in(first).items():
        assert figures_in(same)[name] is figure and figures_in(moved)[name] is not figure


def test_figures_that_were_drawn_before_the_diagnostics_had_loaded_are_drawn_again_with_their_caveat(monkeypatch):
    stuck = run_with_two_modes(temperatures=1, chains=8).setup
    work, maker = Workbench(stuck.model), new_maker()
    work.workspace.restart(data=stuck.data, params=stuck.params, chains=stuck.chains)
    work.workspace.start()
    work.workspace.active_run.sweep(200)
    with monkeypatch.context() as while_loading:
        while_loading.setattr("cogsim.session.snapshot.arviz_loader", lambda: SimpleNamespace(is_alive=lambda: True))
        assert snapshot_of(work, maker).lagging
    caption = figures_in(snapshot_of(work, maker))["coassignment"].caption
    assert caption.startswith("Not converged") and "chain 1 of 8 alone" in caption


def test_a_view_that_fails_leaves_the_others_drawn() -> None:
    def refuse(scene):
        raise InputError("Nothing to show.")

    coin = find("coin")
    views = ModelView("broken", "Broken", lambda scene: 1 / 0), ModelView("refusing", "Refusing", refuse), coin.views[0]
    work = Workbench(replace(coin, views=views))
    work.workspace.start()
    broken, refusing, sound = figures_in(snapshot_of(work)).values()
    assert isinstance(broken, InternalError) and "ZeroDivisionError" in broken.details
    assert refusing == "Nothing to show." and isinstance(sound, Figure)


def test_with_no_run_points_are_still_plotted_and_the_other_views_say_why_they_are_empty() -> None:
    work = Workbench(find("mixture"))
    work.workspace.restart(data=points())
    snapshot = snapshot_of(work, compiling=True)
    plot, *others = figures_in(snapshot).values()
    assert snapshot.run is None and others == [WAITING_FOR_COMPILER] * 2
    assert isinstance(plot, Figure) and plot.canvas == (0, 1)
    assert np.array_equal(np.column_stack([plot.marks[0].x, plot.marks[0].y]), CLOUDS)


def test_values_on_a_line_can_be_drawn_before_there_are_any() -> None:
    work = Workbench(find("density"))
    work.workspace.restart(data=points(CLOUDS[:0, :1]))
    work.workspace.start()
    snapshot = snapshot_of(work)
    plot, *others = figures_in(snapshot).values()
    assert isinstance(plot, Figure) and plot.canvas == (0, None)
    assert snapshot.problem is not None and set(others) == {"No stimuli yet."}


def test_the_previous_models_stimuli_are_offered_only_until_they_are_taken() -> None:
    work = small_mixture()
    previous = work.workspace.setup
    work.switch(find("crosscat"))
    assert snapshot_of(work).offered_setup is previous
    work.workspace.edit(previous.data)
    assert snapshot_of(work).offered_setup is None


def test_a_slow_part_gets_its_usual_share_of_the_time_unless_that_leaves_it_far_behind() -> None:
    assert reuse_seconds(0.005, 0.01, 0.05) == pytest.approx(0.5)
    assert reuse_seconds(1.0, 0.01, 0.05) == pytest.approx(21)

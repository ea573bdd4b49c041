"""A view that is slow to draw holds up neither the other views nor the user's next command."""

import time
from dataclasses import replace

import pytest

from cogsim import progress
from cogsim.board.panel import Panel
from cogsim.figures import Figure
from cogsim.models import find
from cogsim.session.pacing import PATIENCE_SECONDS, Urgency
from cogsim.session.snapshot import DRAWING, SnapshotMaker
from cogsim.session.workbench import Workbench


@pytest.fixture
def work():
    """A workbench whose model has two views, of which the second is slow to draw."""
    model = find("gp")
    quick, other = model.views[:2]

    def slowly(scene):
        time.sleep(1.1 * PATIENCE_SECONDS)
        progress.report()
        return other.draw(scene)

    work = Workbench(replace(model, views=(quick, replace(other, draw=slowly))))
    work.workspace.start()
    return work


def take(photographer, work, hurry):
    shot = photographer.take(work, [Panel(view.name) for view in work.model.views], 0, False, hurry, False)
    return shot.lagging, *(each.runs[0].content for each in shot.panels.values())


def test_an_answer_goes_without_a_slow_view_which_then_follows(work):
    photographer = SnapshotMaker(waited_for=lambda: False)
    lagging, quick, slow = take(photographer, work, Urgency.ANSWER)
    assert lagging and isinstance(quick, Figure) and str(slow) == DRAWING
    lagging, quick, slow = take(photographer, work, Urgency.NONE)
    assert not lagging and isinstance(slow, Figure)


def test_a_slow_view_under_way_gives_way_to_a_command_and_keeps_its_last_picture(work):
    arrival = [float("inf")]
    photographer = SnapshotMaker(waited_for=lambda: time.perf_counter() > arrival[0])
    before = take(photographer, work, Urgency.NONE)[2]
    work.workspace.run.step()
    arrival[0] = time.perf_counter() + PATIENCE_SECONDS
    lagging, _, slow = take(photographer, work, Urgency.NONE)
    assert lagging and slow is before

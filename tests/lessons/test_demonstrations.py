"""Every page of every lesson, and every thing to try, sets up a run whose panels can be drawn."""

import re

import pytest

from cogsim.board.drawing import DrawingSettings, draw_panel
from cogsim.board.runs import BoardRuns, MainRun
from cogsim.engine.convergence import convergence_of
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.lessons.demonstration import WINDOW_PREFIXES, Demonstration, demonstration_in_link, things_to_try
from cogsim.lessons.lesson import bundled_lessons, read_lesson
from cogsim.models import REGISTRY
from cogsim.ui.board.default_board import entries_for

LINK = re.compile(r"\]\((try:[^)]*)\)")
PAGES = {f"{path.stem}-{n}": page for path in bundled_lessons() for n, page in enumerate(read_lesson(path).pages, 1)}
LINKS = {
    f"{model.name}-{n}": demonstration_in_link(link, model)
    for model in REGISTRY.values()
    for n, link in enumerate(LINK.findall(things_to_try(model)), 1)
}


def assert_is_drawn(demonstration):
    run, board_runs = demonstration.run(), BoardRuns()
    main = MainRun(run.chains)
    panels = [panel for panel in demonstration.panels(run.setup) if not panel.view.startswith(WINDOW_PREFIXES)]
    board_runs.follow(panels, main)
    for panel in panels:
        drawn = draw_panel(panel, board_runs.runs_of(panel, main), run.chains, DrawingSettings(convergence_of))
        assert [each.content for each in drawn.runs if not isinstance(each.content, Figure)] == []
        assert all(any(not mark.empty for mark in figure.marks) for figure in drawn.figures)
    assert run.position.decisions >= demonstration.steps


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_a_page_has_words_something_to_do_and_a_board_that_is_drawn(page):
    assert page.title and page.text and page.task
    assert {panel.view for panel in page.panels(page.setup())} <= entries_for(page.setup()).keys()
    assert_is_drawn(page)


@pytest.mark.parametrize("model", REGISTRY.values(), ids=REGISTRY)
def test_each_thing_to_try_is_a_link_to_a_set_up_with_those_panels(model):
    things = things_to_try(model).split("\n- ")
    assert len(things) >= 3 and all(len(LINK.findall(thing)) == 1 for thing in things)
    assert not model.params.specs().keys() & Demonstration.model_fields.keys()
    for link in LINK.findall(things_to_try(model)):
        demonstration = demonstration_in_link(link, model)
        setup = demonstration.setup()
        assert {panel.view for panel in demonstration.panels(setup)} <= entries_for(setup).keys()


@pytest.mark.long
@pytest.mark.parametrize("demonstration", LINKS.values(), ids=LINKS)
def test_each_thing_to_try_is_drawn(demonstration):
    assert_is_drawn(demonstration)


def test_a_link_gives_fields_parameters_and_panels():
    found = demonstration_in_link(
        "try:example=streaks&alpha=3&play&show=count%20across%20seed:1,2", REGISTRY["mixture"]
    )
    setup = found.setup()
    assert (setup.data.source, setup.params.alpha, found.play) == ("Two slanted streaks", 3, True)
    assert [(panel.view, *panel.across) for panel in found.panels(setup)] == [("count", ("seed", (1, 2)))]


@pytest.mark.parametrize(
    ("link", "named"),
    [("alhpa=3", "alpha"), ("show=count across alhpa: 1", "alpha"), ("show=cuont", "count"), ("typed=HT", "typed")],
)
def test_a_slip_in_a_link_is_named(link, named):
    with pytest.raises(InputError, match=named):
        found = demonstration_in_link(f"try:{link}", REGISTRY["mixture"])
        found.panels(found.setup())

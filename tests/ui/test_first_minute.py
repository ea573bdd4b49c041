"""A newcomer's first steps: the drawn arithmetic, links to things to try, and controls that say why they are grey."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor

from tests.ui.conftest import position_on

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def test_pointing_at_an_option_lights_up_its_items_and_the_reverse(user, qtbot):
    user.press("Step")
    panel, canvas = user.window.decision, user.main_pane.canvas
    points = next(mark for mark in canvas.figure.marks if getattr(mark, "groups", None) is not None)
    members = set(points.items[points.groups == user.snapshot.run.decision.groups[1]].tolist()) - {0}
    qtbot.mouseMove(panel.bars, panel.bars.row_of(1).center().toPoint())
    qtbot.waitUntil(lambda: set(canvas.highlight.items.tolist()) == members)
    assert panel.numbers.text().startswith("cluster 2:") and "prior × likelihood" in panel.rule.text()

    panel.bars.leaveEvent(None)
    assert not len(canvas.highlight.items)
    of_first = (points.groups == user.snapshot.run.decision.groups[0]) & (points.items != 0)
    loneliest = np.flatnonzero(of_first)[points.x[of_first].argmax()]
    qtbot.mouseMove(canvas.viewport(), position_on(canvas, points.x[loneliest], points.y[loneliest]))
    qtbot.waitUntil(lambda: list(panel.bars.lit) == [0])


def test_the_table_is_a_click_away(user):
    user.press("Step")
    panel = user.window.decision
    assert panel.bars.isVisible() and not panel.table.isVisible()
    user.click(panel.as_table)
    assert panel.table.isVisible() and not panel.bars.isVisible()
    assert [panel.table.horizontalHeaderItem(index).text() for index in (1, 2, 3)] == [
        "prior",
        "likelihood",
        "posterior",
    ]


def test_a_proposal_shows_both_states_until_the_next_step(user):
    user.press("Sweep")
    states = user.window.decision.states
    assert states.isVisible() and "Proposed" in states.titles[1].text()
    assert all(canvas.isVisible() and canvas.figure for canvas in states.canvases)
    user.press("Step")
    assert not states.isVisible()


def test_next_change_skips_the_decisions_that_change_nothing(user):
    user.press("Next change")
    assert user.snapshot.run.decision.subject == "Reseat item 1"
    user.key(Key.Key_Right, Qt.KeyboardModifier.AltModifier)
    assert user.snapshot.run.decision.subject == "Reseat item 3" and "moved" in user.snapshot.run.decision.outcome


def test_a_step_past_the_end_says_so_and_offers_to_start_again(user):
    user.choose_model("coin")
    user.press("Sweep")
    assert not user.window.banner.isVisible()
    user.press("Step")
    assert "has ended" in user.window.banner.text.text()
    user.click(user.window.banner.buttons["Start again"])
    assert user.snapshot.run.at_start and not user.window.banner.isVisible()


def test_a_control_of_another_algorithm_is_grey_and_says_why(user):
    fields = user.window.sidebar.form.fields
    assert fields["particles"].isVisible() and not fields["particles"].isEnabled()
    assert fields["particles"].unused.text() == "Used only if the algorithm is 'particle'"
    user.choose(fields["algorithm"].choice, "particle")
    assert fields["particles"].isEnabled() and not fields["particles"].unused.isVisible()
    assert (
        not fields["split_merge"].isEnabled()
        and fields["split_merge"].unused.text() == "Used only if the algorithm is 'gibbs'"
    )


def test_a_link_in_the_notes_sets_up_its_thing_to_try_and_undo_takes_it_back(user):
    user.press("Step")
    user.click(user.window.sidebar.form.fields["sigma0"].across)
    own_board = user.window.board.board
    user.click(user.window.sidebar.notes)
    page = user.window.notes_window.page
    link = page.document().find("Try it", page.document().find("drag α"))
    link.setPosition(link.position() - 2, QTextCursor.MoveMode.MoveAnchor)
    user.click(page.viewport(), page.cursorRect(link).center())
    user.wait(lambda: user.snapshot.playing and len(user.main_pane.grid.cells) == 3)
    assert user.main_pane.panel.across[0] == ("alpha", (0.1, 1, 10))
    user.refocus()
    user.key(Key.Key_Z, CONTROL)
    assert user.window.board.board == own_board
    assert user.window.decision.subject.text() == "Main run (σ₀ = estimate): Reseat item 1"


def test_a_stroke_that_starts_outside_the_axes_begins_where_it_enters_them(user):
    user.click(user.window.sidebar.draw)
    user.take_tool("Spray")
    canvas = user.main_pane.canvas
    inside = position_on(canvas, 1, 5)
    user.drag(canvas.viewport(), QPoint(8, inside.y()))
    assert len(user.data) == 0
    user.drag(canvas.viewport(), QPoint(8, inside.y()), inside, position_on(canvas, 2, 5), pause=30)
    assert len(user.data) > 0


def test_space_plays_after_a_kernel_is_chosen_from_its_list(user):
    user.choose_model("gp")
    box = user.window.sidebar.form.fields["kernel"].choice
    box.setFocus()
    box.showPopup()
    user.qtbot.keyClick(box.view(), Key.Key_Down)
    user.qtbot.keyClick(box.view(), Key.Key_Return)
    user.refocus()
    kernel = user.snapshot.setup.params.kernel
    assert kernel != "rbf"
    user.key(Key.Key_Space)
    assert user.snapshot.playing and box.currentText() == kernel

"""A lecturer's tasks: typing and clicking stimuli in, and going from a replication to its run."""

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt

from cogsim.studies.replications import GALLERY
from cogsim.ui.editors import editor_key
from tests.ui.test_window import drop

CONTROL = Qt.KeyboardModifier.ControlModifier


def editor_of(user):
    return user.side_pane.editors[editor_key(user.snapshot.setup.model.stimuli)]


def legend(user):
    return [mark.label for mark in user.window.board.panes[0].figure.legend]


def test_flips_are_clicked_in_and_undone(user):
    user.choose_model("coin")
    user.click(user.window.sidebar.draw)
    for side in ("Heads", "Heads", "Tails"):
        user.click(editor_of(user).buttons[side])
    assert {"ML 0.667", "posterior mean 0.556"} <= set(legend(user))
    user.window.stimuli.history.undo()
    user.wait()
    assert editor_of(user).text_box.toPlainText() == "H H" and "ML 1.000" in legend(user)


def test_a_design_is_typed_and_a_slip_in_it_loses_nothing(user, qtbot):
    user.choose_model("rescorla-wagner")
    user.click(user.window.sidebar.draw)
    editor = editor_of(user)
    qtbot.keyClicks(user.window.focusWidget(), "mine: 3 A+ in X; test A")
    user.wait(lambda: len(user.data) == 4)
    assert user.snapshot.run.finished and legend(user) == ["mine", "test"]
    qtbot.keyClicks(editor.text_box, "; 2 B")
    user.key(Qt.Key.Key_Escape)
    assert "needs + or -" in editor.problem.text() and len(user.data) == 4
    user.key(Qt.Key.Key_Left)
    assert user.snapshot.run.decision.subject == "Take in mine, trial 3 (A+ in X)"
    user.choose_model("kalman")
    user.click(user.window.sidebar.offer)
    user.wait(lambda: len(user.data) == 4)
    assert editor_of(user).text_box.toPlainText() == "mine: 3 A+ in X; test A"


def test_points_are_drawn_in_a_chosen_category(user):
    user.choose_model("exemplar")
    user.click(user.window.sidebar.draw)
    user.stroke((2, 2))
    user.click(user.window.board.panes[0].tool_buttons["Label"])
    user.stroke((8, 8))
    assert [user.data.text(row, 2) for row in range(2)] == ["A", "B"]
    assert user.window.board.panes[0].figure.marks[0].scale == "regions"


def test_generated_dots_go_with_their_test_rows_to_another_model(user):
    user.choose_model("exemplar")
    user.window.opener.ask_to_generate("dots")
    dialog = user.window.opener.generators["dots"]
    dialog.controls["categories"].setValue(2)
    user.click(dialog.generate)
    user.wait(lambda: len(user.data) == 6)
    user.refocus()
    user.choose_model("prototype")
    user.click(user.window.sidebar.offer)
    user.wait(lambda: len(user.data) == 6)
    assert len(user.snapshot.setup.inputs["test"]) == 12
    assert (user.main_pane.key, user.side_pane.key) == ("dots", "stimuli")


@pytest.mark.long
def test_a_replication_is_shown_exported_and_stepped(user, qtbot, tmp_path):
    user.choose_model("gp")
    user.key(Qt.Key.Key_G, CONTROL)
    gallery, names = user.window.gallery, list(GALLERY)
    user.click(gallery.tiles.tiles[names.index("effects")])  # it is slow, and is given up
    user.click(gallery.back)
    user.click(gallery.tiles.tiles[names.index("medin-schaffer")])
    user.wait(lambda: "medin-schaffer" in gallery.findings)
    assert "effects" not in gallery.findings
    assert [card.title.text() for card in gallery.cards if card.isVisible()] == ["People", "Local MAP"]
    assert all(words in gallery.page.toPlainText() for words in ("✓ holds", "0.874", "published", "alpha=2.333"))
    user.click(gallery.export)
    user.focus_figures()
    user.save_figure(tmp_path / "people.pdf")
    user.leave_figures()
    text = " ".join(PdfReader(tmp_path / "people.pdf").pages[0].extract_text().split())
    assert all(words in text for words in ("rating toward A", "Local MAP", "Psychological Review"))
    user.click(gallery.open)
    user.refocus()
    user.key(Qt.Key.Key_Right, times=2)
    assert user.snapshot.run.decision.subject == "Place item 1010"
    assert user.snapshot.setup.params.alpha == pytest.approx(7 / 3)


def test_a_chosen_view_stays_when_the_algorithm_changes(user):
    pane = user.side_pane
    user.choose(pane.choice, "Co-assignment")
    user.choose(user.window.sidebar.form.fields["algorithm"].choice, "particle")
    user.wait(lambda: "particles" in [view.name for view in user.snapshot.views])
    assert pane.key == "coassignment"


def test_a_table_that_is_not_flips_is_refused_where_it_was_dropped(user, tmp_path):
    user.choose_model("coin")
    before = user.data
    (tmp_path / "heights.csv").write_text("height\n1.5\n1.7\n1.62\n")
    drop(user, tmp_path / "heights.csv")
    user.wait(user.window.banner.isVisible)
    assert user.snapshot.setup.model.name == "coin" and user.data is before

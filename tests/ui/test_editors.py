"""The editors for curves, training ranges, paired counts, aspects, trees, colour images and labels."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from cogsim.ui.editors import editor_key
from tests.ui.test_window import drop


def revealed(user, kind):
    """Show the editor for this kind of stimuli in a pane, and return it."""
    user.window.board.reveal(key := editor_key(kind))
    user.wait()
    return next(pane.editors[key] for pane in user.window.board.visible_panes if pane.key == key)


def click_cell(user, editor, row, column):
    user.click(editor.grid.viewport(), editor.grid.visualRect(editor.grid.model().index(row, column)).center())


def test_a_curve_is_drawn_and_a_training_range_marked_and_cleared(user):
    user.choose_model("function-learner")
    user.click(user.window.sidebar.draw)
    user.take_tool("Curve")
    user.stroke((1, 2), (5, 8), (9, 2))
    x, y = user.data.values.T
    assert np.diff(x) == pytest.approx(0.3, abs=0.02) and len(x) == 27
    assert 0.15 < np.std(y - np.interp(x, [1, 5, 9], [2, 8, 2])) < 0.5
    user.take_tool("Range")
    user.stroke((7, 5), (3, 5))
    params = user.snapshot.setup.params
    assert (params.train_from, params.train_to) == pytest.approx((3, 7), abs=0.05) and user.snapshot.run.finished
    assert {"held out", "training range"} <= {mark.label for mark in user.window.board.panes[0].figure.legend}
    user.stroke((5, 5))
    assert user.snapshot.setup.params.train_from == "auto"
    user.window.stimuli.history.undo()
    user.wait()
    assert user.snapshot.setup.params == params


def test_counts_and_aspects_are_edited_together_and_a_tree_is_dropped_in(user, qtbot, tmp_path):
    user.choose_model("aspects")
    user.click(user.window.sidebar.draw)
    counts = revealed(user, "pairs")
    click_cell(user, counts, 0, 1)
    qtbot.keyClick(counts.grid, Qt.Key.Key_7)
    user.key(Qt.Key.Key_Return)
    user.wait(lambda: user.data.values[0, 1] == 7)
    aspects = revealed(user, "aspects")
    user.click(aspects.buttons["+ Aspect"])
    for row in (0, 1):
        click_cell(user, aspects, row, 3)
    user.click(revealed(user, "pairs").buttons["+ Option"])
    assert user.snapshot.run and user.data.values.shape == (4, 4)
    assert user.snapshot.setup.inputs["aspects"].values[:, 3:].tolist() == [[1, 0], [1, 0], [0, 0], [0, 1]]
    user.choose_model("latent-aspects")
    user.click(user.window.sidebar.offer)
    (tmp_path / "a.nwk").write_text("((A:.5,B:.5):.5,C:1,option_4:1);")
    drop(user, tmp_path / "a.nwk")
    user.wait(lambda: "tree" in user.snapshot.setup.inputs and user.snapshot.run)
    assert user.data.values[0, 1] == 7


@pytest.mark.long
def test_colour_images_are_labelled_by_their_folders_and_relabelled(user, tmp_path):
    for folder, colour in (("cats", "red"), ("dogs", "blue")):
        (tmp_path / "pets" / folder).mkdir(parents=True)
        Image.new("RGB", (5, 4), colour).save(tmp_path / "pets" / folder / f"{colour}.png")
    drop(user, tmp_path / "pets")
    user.window.opener.read_again()
    dialog = user.window.opener.dialog
    user.wait(dialog.isVisible)
    for option in ("colour", "folders"):
        dialog.controls.by_name[option].click()
    user.wait(lambda: dialog.shown and dialog.shown.table.label is not None and dialog.shown.table.in_colour)
    user.click(dialog.confirm)
    user.wait(lambda: user.snapshot.setup.model.name == "category-features" and user.snapshot.run)
    user.refocus()
    assert user.data.values[:, [0, 1, 2, -1]].tolist() == [[1, 0, 0, 0], [0, 0, 1, 1]]
    user.click(revealed(user, "images").buttons["Label"])
    assert user.data.text(0, -1) == "dogs" and user.data.picture_shape == (4, 5)


def test_a_slider_can_leave_zero(user):
    user.choose_model("aspects")
    slider = user.window.sidebar.form.fields["lapse"].slider
    user.click(slider)
    assert user.snapshot.setup.params.lapse == pytest.approx(0.25, abs=0.02)

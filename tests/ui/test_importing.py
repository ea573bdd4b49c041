"""Opening tables, workbooks, images and pasted cells in the window, with and without the import dialog."""

import numpy as np
import openpyxl
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment
from PySide6.QtWidgets import QComboBox, QLabel

import cogsim
from cogsim.ui.editors import CELL_EDITOR_KEY, editor_key
from tests.ui.test_window import CONTROL, Key, drop

TURNED = ",name,,cat,dog,cod\nnaam,,count,kat,hond,vis\nklein,small,9,3,2,-99\nzwemt,swims,5,0,1,4\n"


@pytest.fixture
def dialog(user):
    return user.window.opener.dialog


def select_column(user, preview, heading):
    header, index = preview.grid.horizontalHeader(), preview.rows.excerpt.headings.index(heading)
    preview.grid.scrollTo(preview.rows.index(0, index))
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(index) + 30, 10))


def pick(user, choice, key):
    """Pick the entry with this key from a drop-down list. The mouse opens it, as it may begin with nothing chosen."""
    user.qtbot.mouseClick(choice, Qt.MouseButton.LeftButton)
    choice.view().setCurrentIndex(choice.model().index(choice.findData(key), 0))
    user.qtbot.keyClick(choice.view(), Key.Key_Return)
    user.refocus()
    user.wait(lambda: choice.window().summary.text() != "Reading…")


def give_role(user, preview, heading, role):
    select_column(user, preview, heading)
    pick(user, preview.window().panel.role, role)


def tick(user, box):
    user.click(box, QPoint(6, box.height() // 2))


def confirm(user, dialog, source):
    user.click(dialog.confirm)
    user.refocus()
    user.wait(lambda: user.data.source == source and user.snapshot.run)


def test_a_doubtful_file_is_set_right_in_the_dialog(user, dialog, tmp_path):
    (tmp_path / "a.csv").write_text(TURNED)
    drop(user, tmp_path / "a.csv")
    user.refocus()
    controls = dialog.controls.by_name
    assert dialog.isVisible() and controls["header"].value() == 2 and not controls["sheet"].isVisible()
    tick(user, controls["transpose"])
    assert not dialog.confirm.isEnabled() and "'naam' holds words" in dialog.problem.text()
    give_role(user, dialog.file_preview, "naam", "ignore")
    give_role(user, dialog.file_preview, "count", "ignore")
    user.type(controls["missing"], "-99")
    select_column(user, dialog.transposed_preview, "small")
    pick(user, dialog.panel.kind, "continuous")
    assert dialog.summary.text() == "3 rows, 2 columns, 1 missing cell"
    assert dialog.transposed_preview.rows.headerData(0, Qt.Orientation.Horizontal) == "small\nstimulus\ncontinuous"
    confirm(user, dialog, "a.csv")
    np.testing.assert_array_equal(user.data.values, [[3, 0], [2, 1], [np.nan, 4]])
    assert (user.data.names, user.data.column_names) == (("cat", "dog", "cod"), ("small", "swims"))


def test_a_plain_file_opens_at_once_and_the_dialog_comes_on_request(user, dialog, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,4.5\n5,7\n")
    drop(user, tmp_path / "a.csv")
    user.wait(lambda: user.data.source == "a.csv")
    assert not dialog.isVisible() and "3 rows, 2 columns" in user.window.banner.text.text()
    user.click(user.window.banner.buttons["Read it another way…"])
    user.refocus()
    give_role(user, dialog.file_preview, "x", "ignore")
    confirm(user, dialog, "a.csv")
    user.wait(lambda: user.data.column_names == ("y",))


def test_a_sheet_is_chosen(user, dialog, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.active.append([3, 4])
    for row in (["x"], [1.5], [2.5]):
        (book["data"] if "data" in book else book.create_sheet("data")).append(row)
    book.save(tmp_path / "a.xlsx")
    drop(user, tmp_path / "a.xlsx")
    user.choose(dialog.controls.by_name["sheet"], "data")
    confirm(user, dialog, "a.xlsx")
    assert user.data.values.tolist() == [[1.5], [2.5]]


def test_images_of_several_sizes_are_resized_and_inverted(user, dialog, tmp_path):
    (tmp_path / "faces").mkdir()
    for side in (4, 6):
        Image.new("L", (side, side), 51).save(tmp_path / "faces" / f"{side}.png")
    drop(user, tmp_path / "faces")
    user.refocus()
    user.type(dialog.controls.by_name["size"], "3x")
    assert "size must be" in dialog.problem.text() and not dialog.confirm.isEnabled()
    user.type(dialog.controls.by_name["size"], "3x2")
    tick(user, dialog.controls.by_name["invert"])
    assert dialog.thumbnails.model().rowCount() == 2
    confirm(user, dialog, "faces")
    np.testing.assert_allclose(user.data.values, np.full((2, 6), 0.8))


def test_the_painters_smaller_size_keeps_a_thin_stroke(user, tmp_path):
    strokes = np.zeros((2, 32, 32))
    strokes[0, 4], strokes[1, :, 27] = 1, 1  # between the pixels that are nearest to the new ones
    np.save(tmp_path / "strokes.npy", strokes)
    user.choose_model("features")
    drop(user, tmp_path / "strokes.npy")
    user.wait(lambda: user.data.source == "strokes.npy")
    user.window.board.reveal(editor_key("images"))
    user.wait()
    size = next(
        each
        for each in user.window.findChildren(QComboBox)
        if each.accessibleName() == "Image size" and each.isVisible()
    )
    user.choose(size, "8 × 8")
    user.wait(lambda: user.data.image_shape == (8, 8))
    assert user.data.values.sum(1).tolist() == [8, 8]


def test_cells_are_pasted_as_new_stimuli_or_into_the_table_and_exported(user, tmp_path):
    QGuiApplication.clipboard().setText("name\tx\ty\r\na\t1,5\t2\r\nb\t3\t4,25\r\n")
    user.key(Key.Key_V, CONTROL)
    user.wait(lambda: user.data.names == ("a", "b"))
    pane = user.side_pane
    user.choose(pane.choice, "Edit cells")
    grid = pane.editors[CELL_EDITOR_KEY].grid
    user.click(grid.viewport(), grid.visualRect(grid.model().index(1, 1)).center())
    QGuiApplication.clipboard().setText("7\n8\n")
    user.key(Key.Key_V, CONTROL)
    np.testing.assert_array_equal(user.data.values, [[1.5, 2], [3, 7], [np.nan, 8]])
    user.answering_file_dialog(tmp_path / "a.csv", user.window.project_file.export_stimuli)
    user.wait()
    np.testing.assert_array_equal(cogsim.read(tmp_path / "a.csv").values, user.data.values)


def test_names_are_never_markup(user, tmp_path):
    (tmp_path / "<i>.csv").write_text("name,<b>x</b>,$y$\n<b>a</b>,1,2.5\n猫 & =1+1,3.5,4\n", encoding="utf-8")
    drop(user, tmp_path / "<i>.csv")
    user.wait(lambda: user.data.source == "<i>.csv" and user.snapshot.run)
    user.key(Key.Key_Right)
    assert user.window.decision.subject.text() == "Reseat <b>a</b>"
    for widget in user.window.findChildren(QLabel):
        assert widget.textFormat() == Qt.TextFormat.PlainText or not any(tag in widget.text() for tag in ("<b>", "<i>"))
    assert user.window.board.panes[0].canvas._axes["bottom"].label.toPlainText().strip() == "<b>x</b>"
    assert QTextDocumentFragment.fromHtml(user.window.sidebar.examples.toolTip()).toPlainText() == "<i>.csv"


@pytest.mark.long
@pytest.mark.parametrize(("name", "model"), [("tables/satellites.csv", "mixture"), ("images/omniglot", "features")])
def test_real_data_run_from_the_window(user, dialog, real_data, name, model):
    drop(user, real_data / name)
    if model == "features":
        user.refocus()
        user.type(dialog.controls.by_name["size"], "21")
        user.click(dialog.confirm)
        user.refocus()
    user.wait(lambda: user.data.source == (real_data / name).name and user.snapshot.run)
    user.play_until(lambda: user.snapshot.run.timeline.now > 5)
    assert user.snapshot.setup.model.name == model
    assert all(pane.figure for pane in user.window.board.panes if pane.shows_view)

"""Making a figure in the editor, and finding it again in a project and in its file."""

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialogButtonBox

import cogsim
from tests.studies.test_private_data import contents_of
from tests.ui.conftest import opened_window
from tests.ui.figure_editing import FigureUser

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
CONTROL_SHIFT = CONTROL | Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def author(user):
    """A user who has begun a figure of a Gaussian process."""
    user.choose_model("gp")
    user.press("Sweep")
    user.begin_figure()
    return FigureUser(user)


def test_words_are_clicked_and_rewritten_with_the_palette_and_undone(author, tmp_path):
    user, editor = author.user, author.editor
    author.rewrite(0, "title", "θ₂ = $1/4$ <b>")
    author.rewrite(0, "xlabel", "Dose")
    author.rewrite(0, "legend", "μ(x)", key="mean")
    user.save_figure(tmp_path / "a.pdf")
    text = PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
    assert all(words in text for words in ("θ₂ = $1/4$ <b>", "Dose", "μ(x)")) and "mean" not in text
    user.refocus(editor)
    for _ in range(2):
        user.qtbot.keyClick(editor.page_view, Key.Key_Z, CONTROL)
        user.wait()
    assert (editor.link.plot.figure.x.label, editor.link.panel.style.legend) == ("x", ())
    user.click(editor.redo)
    assert editor.link.plot.figure.x.label == "Dose"


def test_the_preview_is_at_its_true_size(author):
    width = author.editor.page_view.page_rect.width() / author.editor.screen().physicalDotsPerInch() * 25.4
    assert width == pytest.approx(89, abs=0.5)
    author.user.choose(author.tab(author.editor.page_form).preset, "Slide (254 mm)")
    assert (author.shown.page.width, author.shown.page.height, author.shown.page.font_size) == (254, 143, 14)


def test_limits_ticks_scales_and_layers_are_set_and_a_slip_changes_nothing(author):
    editor, form = author.editor, author.editor.panel_form
    author.type(form.limits["x"], "-5 20")
    author.type(form.ticks["x"], "0, 10, 20")
    author.tick(form.log["y"])
    author.layer("95% band", toggle=True)
    author.colour("mean", "Brown")
    author.user.choose(editor.layers_form.line, "dotted")
    figure = editor.link.plot.figure
    assert (figure.x.limits, [at for at, _ in figure.x.ticks], figure.y.is_log) == ((-5, 20), [0, 10, 20], True)
    assert [mark.label for mark in figure.legend] == ["mean", "data"]
    assert (editor.link.panel.style.of_layer("mean").colour, editor.link.panel.style.of_layer("mean").line) == (
        "#a54700",
        "dotted",
    )
    before = author.shown.composition
    author.type(author.tab(form).limits["x"], "0,5 3")
    assert "not a list of numbers" in editor.banner.text.text() and author.shown.composition == before
    assert form.limits["x"].text() == "-5  20"


def test_a_note_an_arrow_and_a_line_go_where_they_are_put_and_can_be_moved_and_removed(author):
    author.annotate("note", 0, (2, 4), text="dip")
    author.annotate("arrow", 0, (6, 7.5), (5, 5))
    author.annotate("horizontal line", 0, (3, 6), text="chance")
    author.user.drag(
        author.editor.page_view,
        start := author.position_of(0, "annotation", 0),
        start + QPoint(20, 0),
        author.position_in(0, 8, 4),
    )
    note, arrow, line = author.editor.link.panel.style.annotations
    assert (note.text, line.text, arrow.kind) == ("dip", "chance", "arrow")
    assert [note.x, note.y, *list(dict(arrow).values())[2:6], line.y] == pytest.approx(
        [8, 4, 6, 7.5, 5, 5, 6], abs=0.15
    )
    author.user.click(author.editor.page_view, author.position_of(0, "annotation", 0))
    author.user.click(author.editor.page_view.words.reset)
    assert author.editor.link.panel.style.annotations == (arrow, line)


def test_people_s_data_are_laid_over_the_curve_and_stay_private(author, tmp_path):
    user, dialog = author.user, author.editor.observations
    rows = "".join(f"secret{n};{n % 2 * 4 + 2};{5 + n / 2}\n".replace(".", ",") for n in range(6))
    (tmp_path / "people.csv").write_text(f"who;x;rating\n{rows}")
    user.answering_file_dialog(tmp_path / "people.csv", lambda: user.click(author.editor.people))
    user.wait(dialog.isVisible)
    user.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    user.wait(lambda: author.editor.link.panel.observations)
    points = author.editor.link.plot.figure.marks[-1]
    assert (points.x.tolist(), points.y.tolist(), points.label) == ([2, 6], [6, 6.5], "people")
    assert "±1 standard error" in author.editor.review.caption.toPlainText()
    user.save_figure(tmp_path / "a.pdf")
    assert "secret" not in str(contents_of(tmp_path / "a.pdf")) and "people.csv" not in str(
        contents_of(tmp_path / "a.pdf")
    )
    author.tick(author.editor.saving.data)
    user.save_figure(tmp_path / "b.pdf")
    (observed,) = contents_of(tmp_path / "b.pdf")["figure"]["panels"][0]["observations"]
    assert observed["table"]["values"].shape == (6, 2) and "secret" not in str(observed)


def test_panels_of_several_models_and_moments_are_arranged_kept_in_the_project_and_reopened(author, qtbot, tmp_path):
    user, editor = author.user, author.editor
    for model, sweeps in (("mixture", 1), ("mixture", 2)):
        user.leave_figures()
        user.choose_model(model)
        for _ in range(sweeps):
            user.press("Sweep")
        user.key(Key.Key_E, CONTROL_SHIFT)
        user.focus_figures()
    middles = [editor.page_view.rect_of(box).center().toPoint() for box in author.shown.preview.axes]
    user.drag(editor.page_view, middles[0], middles[1], middles[2])
    author.type(editor.panel_form.spans[0].lineEdit(), "2")
    captions = [plot.figure.caption for plot in author.shown.preview.plots]
    assert [each.rpartition(", ")[2] for each in captions[:2]] == ["after sweep 1", "after sweep 3"]
    assert author.shown.composition.shape == (2, 2) and user.window.isWindowModified()
    pixels = author.shown.preview.pixels
    (tmp_path / "paper").mkdir()
    user.save_figure(tmp_path / "paper/a.svg")
    user.leave_figures()
    user.answering_file_dialog(tmp_path / "a.cogsim", lambda: user.key(Key.Key_S, CONTROL))
    user.wait((tmp_path / "a.cogsim").exists)
    with opened_window(qtbot) as later:
        later.window.open_paths([tmp_path / "a.cogsim"])
        later.key(Key.Key_F, CONTROL_SHIFT)
        np.testing.assert_array_equal(later.focus_figures().link.shown.preview.pixels, pixels)
        later.leave_figures()
        later.window.open_paths([tmp_path / "paper/a.svg"])
        reopened = later.focus_figures()
        later.wait(lambda: reopened.link.shown.name == "a")
        np.testing.assert_array_equal(reopened.link.shown.preview.pixels, pixels)
        assert "match the original's" in reopened.banner.text.text() and reopened.link.shown.names == ["Figure 1", "a"]


def test_a_comparison_on_the_board_becomes_a_panel_for_each_run_or_one_overlay(user, tmp_path, monkeypatch):
    user.choose_model("gp")
    user.press("Sweep")
    user.click(user.window.sidebar.form.fields["lengthscale"].across)
    editor = user.begin_figure()
    assert [plot.figure.title for plot in editor.link.shown.preview.plots] == ["ℓ = 0.33", "ℓ = 1.3", "ℓ = 5.2"]
    FigureUser(user).rewrite(0, "ylabel", "Response")
    assert {plot.figure.y.label for plot in editor.link.shown.preview.plots} == {"Response"}
    user.choose(editor.panel_form.arrangement, "Overlaid")
    assert [mark.label for mark in editor.link.plot.figure.legend][:3] == ["ℓ = 0.33", "ℓ = 1.3", "ℓ = 5.2"]
    user.click(editor.saving.more)
    user.pick(editor.saving.menu, "Copy as Python")
    user.wait(lambda: "cogsim.compare" in QGuiApplication.clipboard().text())
    monkeypatch.chdir(tmp_path)
    exec(QGuiApplication.clipboard().text(), {})
    assert [run.setup.params.lengthscale for run in cogsim.load("figure.pdf")] == [0.33, 1.3, 5.2]


def test_a_second_table_of_people_s_data_is_a_series_of_its_own_and_an_unclear_column_is_asked_for(author, tmp_path):
    user, dialog = author.user, author.editor.observations
    ok = dialog.buttons.button(QDialogButtonBox.StandardButton.Ok)
    (tmp_path / "people.csv").write_text("x,true,human\n1,4.5,5.5\n2,5.5,6.5\n")
    for count, heading in enumerate(("true", "human"), 1):
        user.answering_file_dialog(tmp_path / "people.csv", lambda: user.click(author.editor.people))
        user.wait(dialog.isVisible)
        user.click(ok)
        user.wait(lambda: "Choose the column" in dialog.problem.text() and dialog.problem.isVisible())
        user.choose(dialog.columns["y"], heading)
        user.click(ok)
        user.wait(lambda count=count: len(author.editor.link.panel.observations) == count)
        user.focus_figures()
    first, second = author.editor.link.plot.figure.marks[-2:]
    assert (first.label, second.label) == ("people", "people 2") and first.tone != second.tone


def test_a_reference_line_can_be_restyled_and_the_undo_key_works_from_its_fields(author):
    user = author.user
    author.annotate("horizontal line", 0, (3, 6))
    form = author.tab(author.editor.additions_form)
    user.choose(form.line, "solid line")
    author.type(form.coordinates["y"], "4")
    (line,) = author.editor.link.panel.style.annotations
    assert (line.y, line.line) == (4, "solid") and form.coordinates["y"].hasFocus()
    user.qtbot.keyClick(author.editor.windowHandle(), Key.Key_Z, CONTROL)
    user.wait(lambda: author.editor.link.panel.style.annotations[0].y != 4)
    assert float(form.coordinates["y"].text()) == pytest.approx(6, abs=0.15)


def test_a_height_that_the_user_chose_grows_with_the_rows(author):
    author.add("Mean and band")
    author.page_number("height", 50)
    author.type(author.editor.page_form.columns.lineEdit(), "1")
    assert author.shown.composition.shape == (2, 1) and author.shown.page.height >= 100


def test_the_numbers_of_two_figures_can_share_a_folder(author, tmp_path):
    user, saving = author.user, author.editor.saving
    for name in ("Figure 1", "Figure 1, copy"):
        user.answering_file_dialog(tmp_path, saving.menu.actions()[-1].trigger)
        user.wait((tmp_path / f"{name} panel-A.csv").exists)
        author.editor.figure_menu.actions()[1].trigger()
        user.wait()
    assert len(list(tmp_path.glob("*.csv"))) == 2


@pytest.mark.parametrize("by_folder", [False, True])
def test_a_figure_s_two_tables_can_be_offered_one_at_a_time_or_in_a_folder(user, tmp_path, monkeypatch, by_folder):
    monkeypatch.setattr("cogsim.studies.rebuilding.withheld_data.recent_data", list)
    folder, banner = tmp_path / "data", user.window.banner
    folder.mkdir()
    (folder / "trained.csv").write_text("x,y\n1,2.5\n2,3.5\n4,3.1\n")
    (folder / "people.csv").write_text("cue,response\n1,2.2\n3,3.3\n")
    run = cogsim.start("gp", folder / "trained.csv")
    run.sweep(1)
    run.figure("function").with_observations(folder / "people.csv", "cue", "response").save(tmp_path / "a.svg")
    user.window.open_paths([tmp_path / "a.svg"])
    user.wait(lambda: "Choose the data…" in banner.buttons)
    if by_folder:
        user.answering_file_dialog(folder, lambda: user.click(banner.buttons["Choose a folder…"]))
    else:
        user.answering_file_dialog(folder / "trained.csv", lambda: user.click(banner.buttons["Choose the data…"]))
        user.wait(lambda: "still needs 2 rows" in banner.text.text())
        user.answering_file_dialog(folder / "people.csv", lambda: user.click(banner.buttons["Choose the data…"]))
    user.wait(lambda: "results match" in banner.text.text())

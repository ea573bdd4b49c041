"""Taking a lesson, making one from the board, sharing it, and presenting it."""

import io
import zipfile
from base64 import b64decode

import pytest
from PySide6.QtCore import Qt, QTimer

from cogsim.lessons.lesson import bundled_lessons, read_lesson
from tests.ui.conftest import opened_window

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
PATIENTS = "name,x,y\n" + "".join(f"patient{n},{n % 2 * 5 + n / 16},{n * 7 % 5 + 0.125}\n" for n in range(12))


def open_first_lesson(user):
    user.click(user.window.sidebar.lessons)
    user.pick(user.window.menus.submenus["lessons"], "Inferring clusters")
    user.wait(lambda: user.window.lessons.bar.isVisible() and len(user.window.board.panes) == 2)
    return user.window.lessons.bar


def add_page(user, title, path=None, with_data=False):
    maker = user.window.lesson_maker

    def fill_in():
        maker.dialog.title.setText(title)
        maker.dialog.text.setPlainText("Some <b>words</b>.")
        maker.dialog.with_data.setChecked(with_data)
        maker.dialog.accept()

    maker._ask_for_file = lambda: path
    QTimer.singleShot(0, fill_in)
    maker.add_page()
    user.refocus()
    user.wait(lambda: user.window.lessons.bar.title.text() == title)


def unpacked_text(path):
    recipes = [recipe for page in read_lesson(path).pages for recipe in (page.recipe, *page.pinned)]
    archives = [zipfile.ZipFile(io.BytesIO(b64decode(recipe))) for recipe in recipes]
    return b"".join(archive.read(name) for archive in archives for name in archive.namelist()) + path.read_bytes()


def test_a_reader_can_wander_off_and_come_back_and_gets_their_own_board_back(user):
    user.click(user.window.sidebar.form.fields["alpha"].across)
    own_board = user.window.board.board
    bar = open_first_lesson(user)
    user.click(bar.next)
    user.wait(lambda: user.snapshot.run.sweep == 2)
    user.choose_model("gp")
    assert bar.isVisible()
    user.click(bar.again)
    user.wait(lambda: user.window.model.name == "mixture" and user.snapshot.run.sweep == 2)
    assert [pane.key for pane in user.window.board.panes] == ["clusters", "coassignment"]
    user.click(bar.close_button)
    assert user.window.board.board == own_board and not bar.isVisible()


def test_a_lecturer_makes_a_lesson_that_opens_whole_in_another_window(user, qtbot, tmp_path):
    path = tmp_path / "Week 3.lesson"
    user.press("Sweep")
    user.click(user.side_pane.pin)
    user.press("Sweep")
    user.click(user.window.sidebar.form.fields["alpha"].across)
    shown = [figure.marks[-1].x.tolist() for figure in user.main_pane.drawn.figures]
    add_page(user, "Three values", path)
    user.choose_model("coin")
    user.press("Step")
    add_page(user, "A coin")
    with opened_window(qtbot) as student:
        student.window.open_paths([path])
        student.wait(lambda: len(student.main_pane.drawn.figures) == 3)
        bar = student.window.lessons.bar
        assert (bar.place.text(), bar.text.text()) == ("Week 3, page 1 of 2", "Some <b>words</b>.")
        assert [figure.marks[-1].x.tolist() for figure in student.main_pane.drawn.figures] == shown
        assert student.side_pane.panel.pin.entry.segments[-1].chains[0].end.sweep == 1
        student.click(bar.next)
        student.wait(lambda: student.window.model.name == "coin")
        assert student.snapshot.run.decision.subject == "Take in flip 1"


@pytest.mark.parametrize("with_data", [False, True])
def test_private_data_go_into_a_lesson_only_if_asked_for(user, qtbot, tmp_path, with_data):
    data, path = tmp_path / "ward7.csv", tmp_path / "shared" / "a.lesson"
    path.parent.mkdir()
    data.write_text(PATIENTS)
    user.window.open_paths([data])
    user.wait(lambda: len(user.data) == 12)
    user.press("Step")
    user.click(user.side_pane.pin)
    add_page(user, "Patients", path, with_data)
    assert (b"patient3" in unpacked_text(path)) == with_data
    assert with_data or b"ward7" not in unpacked_text(path)
    data.unlink()
    with opened_window(qtbot) as student:
        student.window.open_paths([path])
        student.wait(lambda: len(student.data) == 12 or student.window.banner.isVisible())
        assert ("Choose the data…" in student.window.banner.buttons) != with_data


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("title = ", "TOML"),
        ('title = "a"\n[[pages]]\ntitle = "b"\nmodle = "gp"', "model"),
        ('title = "a"\n[[pages]]\ntitle = "b"\nrecipe = "AAAA"', "damaged"),
        ("format = 2", "format 2"),
    ],
)
def test_a_faulty_lesson_is_named_and_replaces_nothing(user, tmp_path, text, named):
    user.press("Step")
    (tmp_path / "a.lesson").write_text(text)
    user.window.open_paths([tmp_path / "a.lesson"])
    user.wait(user.window.banner.isVisible)
    assert named in user.window.banner.text.text() and user.snapshot.run.decision.subject == "Reseat item 1"


def test_a_panel_pinned_on_a_page_is_kept_when_the_lesson_is_closed(user):
    user.click(user.window.sidebar.form.fields["alpha"].across)
    own_panels = list(user.window.board.board)
    bar = open_first_lesson(user)
    user.click(user.main_pane.pin)
    pinned = user.window.board.board[0]
    user.click(bar.next)
    user.wait(lambda: user.snapshot.run.sweep == 2)
    user.click(bar.close_button)
    assert pinned.pin and list(user.window.board.board) == [*own_panels, pinned]


def test_a_lesson_that_was_changed_in_an_editor_keeps_the_change_when_a_page_is_added(user, tmp_path):
    path = tmp_path / "a.lesson"
    add_page(user, "First", path)
    path.write_text(path.read_text() + '\n[[pages]]\ntitle = "Typed"\nmodel = "coin"\n')
    add_page(user, "Second")
    assert [page.title for page in read_lesson(path).pages] == ["First", "Second", "Typed"]


def test_an_author_s_lesson_finds_their_data_again_and_shelves_one_copy(user, qtbot, tmp_path):
    data, path = tmp_path / "ward7.csv", tmp_path / "a.lesson"
    data.write_text(PATIENTS)
    user.window.open_paths([data])
    user.wait(lambda: len(user.data) == 12)
    add_page(user, "Patients", path)
    with opened_window(qtbot) as later:
        later.click(later.window.sidebar.lessons)
        later.pick(later.window.menus.submenus["lessons"], "a.lesson")
        later.wait(lambda: len(later.data) == 12)
        for _ in range(3):
            later.click(later.window.lessons.bar.again)
        assert len(later.snapshot.stimulus_sets) == 1


def test_the_first_lesson_says_truly_which_feature_each_order_sorts_by():
    front, end = (page for page in read_lesson(bundled_lessons()[0]).pages if page.example.endswith("-order"))
    for page, pair, sorted_by in ((front, [0, 1], 1), (end, [2, 3], 3)):
        run = page.model_copy(update={"sweeps": 1, "steps": 0}).run()
        values, clusters = run.setup.data.values, run.chain.checkpoint().latent_state["assignment"][0]
        assert (values[:8, pair[0]] == values[:8, pair[1]]).all()
        assert len(set(zip(clusters, values[:, sorted_by], strict=True))) == 2


def share_of_plots(user):
    cells = [cell for pane in user.window.board.visible_panes if pane.shows_view for cell in pane.grid.cells]
    return sum(cell.width() * cell.height() for cell in cells) / (user.window.width() * user.window.height())


def test_presenting_gives_two_thirds_of_the_screen_to_a_board_or_a_lesson(user):
    user.key(Key.Key_F5)
    user.wait(lambda: user.window.isFullScreen() and share_of_plots(user) >= 2 / 3)
    user.window.lessons.open(bundled_lessons()[0])
    for views in (["clusters"], ["clusters", "coassignment"]):
        user.wait(lambda views=views: [pane.key for pane in user.window.board.visible_panes] == views)
        user.qtbot.wait(20)
        assert share_of_plots(user) >= 2 / 3 and user.window.lessons.bar.task.isVisible()
        user.key(Key.Key_PageDown, CONTROL)

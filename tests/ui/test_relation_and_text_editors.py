"""Painting a relation, typing text, and opening the files of the composite models."""

import numpy as np
from PySide6.QtCore import Qt

from tests.ui.test_editors import revealed
from tests.ui.test_window import drop


def test_blocks_are_painted_hidden_and_found(user, tmp_path):
    user.choose_model("irm")
    user.click(user.window.sidebar.draw)
    grid = revealed(user, "relations").grid

    def drag(*cells, **how):
        user.drag(grid.viewport(), *(grid.visualRect(grid.model().index(*cell)).center() for cell in cells), **how)

    drag((0, 0), (6, 7), (4, 5))
    drag((1, 1), button=Qt.MouseButton.RightButton)
    wanted = np.pad(np.ones((5, 6)), ((0, 5), (0, 6)))
    wanted[1, 1] = np.nan
    np.testing.assert_array_equal(user.data.values, wanted)
    user.window.setFocus()
    user.play_until(lambda: user.snapshot.run and user.snapshot.run.sweep > 60)
    user.window.board.reveal("links")
    assert np.sum(user.pane("links").figure.marks[0].values > 0.8) == 30
    user.window.board.reveal("graph")  # of one sample, which depends on when the run was paused
    names = [text for mark in user.pane("graph").figure.marks for text in getattr(mark, "texts", ()) if "," in text]
    user.export("Graph of clusters", tmp_path / "graph.svg")
    assert len(names) >= 4 and all(name in (tmp_path / "graph.svg").read_text() for name in names)


def test_typed_utterances_are_segmented_a_boundary_at_a_time(user, qtbot):
    user.choose_model("segmentation")
    user.click(user.window.sidebar.draw)
    page = revealed(user, "utterances").text_box
    user.type(page, "a dog")
    qtbot.keyClicks(page, "the dog")
    user.key(Qt.Key.Key_Escape)
    user.wait(lambda: len(user.data) == 2 and user.snapshot.run)
    user.key(Qt.Key.Key_Right, times=4)
    assert user.snapshot.run.decision.subject.startswith("One word or two: t·h")


def test_prose_goes_to_a_model_of_documents_and_a_list_of_links_stays_with_the_irm(user, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{'cat dog ' * count}fish\n" for count in range(8)))
    drop(user, tmp_path / "a.txt")
    user.wait(lambda: user.snapshot.setup.kind == "documents" and user.snapshot.run)
    user.choose_model("irm")
    (tmp_path / "b.csv").write_text("source,target\na,b\nb,c\na,c\na,d\nb,d\nb,a\n")
    drop(user, tmp_path / "b.csv")
    user.wait(lambda: user.data.source == "b.csv" and user.snapshot.run)
    assert user.snapshot.setup.model.name == "irm"

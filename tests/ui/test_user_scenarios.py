"""Whole tasks of a lecturer, a student and a reviewer. Those that need a study are in test_study_scenarios.py."""

from itertools import product

import numpy as np
from pypdf import PdfReader
from PySide6.QtCore import QPointF, Qt

import cogsim
from cogsim.engine.examples import find_example
from cogsim.engine.run import Run
from cogsim.models import find
from cogsim.ui.editors import editor_key

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def test_a_lecturer_presents_four_models_with_only_the_views(user):
    window, bar = user.window, user.window.presenter
    usual = window.board.panes[0].caption.font().pointSizeF()
    user.key(Key.Key_F5)
    assert window.isFullScreen() and window.board.panes[0].caption.font().pointSizeF() > 1.5 * usual
    assert not any(each.isVisible() for each in (window.menuBar(), window.sidebar, window.notes, window.timeline))

    user.choose_model("coin")
    user.key(Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert "starts it again" in bar.commentary_label.text()
    user.key(Key.Key_R, CTRL)
    user.key(Key.Key_PageDown)
    assert "It came up" in bar.commentary_label.text()
    user.click(bar.panels["Parameters"])
    user.type(window.sidebar.form.fields["a"].edit, "20")
    assert user.snapshot.setup.params.a == 20
    user.click(bar.panels["Parameters"])

    user.choose_model("rectangle")
    user.take_tool("Add")
    rows = len(user.data)
    user.stroke(tuple(user.data.values.mean(0)))
    assert len(user.data) == rows + 1

    user.choose_model("partition-prior")
    user.choose_model("mixture")
    splits = []
    for example in ("Order effect: front", "Order effect: end"):
        user.choose(bar.examples, example)
        assert "in an order that stresses" in bar.commentary_label.text()
        user.key(Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
        assert [pane.key for pane in window.board.visible_panes] == ["matrix", "restaurant"]
        run = Run(user.snapshot.setup)
        run.sweep()
        partition = run.summary()["partition"]
        splits += [
            c.name
            for c, v in zip(user.data.columns, user.data.values.T, strict=True)
            if len({*zip(v, partition, strict=True)}) == 2
        ]
    assert len(splits) == 2 and splits[0] in "ab" and splits[1] in "cd"

    user.key(Key.Key_Escape)
    assert not window.isFullScreen() and window.sidebar.isVisible() and len(window.board.visible_panes) == 3
    assert window.board.panes[0].caption.font().pointSizeF() == usual


def test_a_student_draws_twelve_images_finds_their_parts_and_exports_two_columns(user, tmp_path):
    strokes = [((0, 0), (7, 0)), ((0, 2), (0, 7)), ((3, 3), (7, 7))]
    parts = np.zeros((3, 8, 8), bool)
    parts[0, 0, :], parts[1, 2:, 0], parts[2, range(3, 8), range(3, 8)] = True, True, True
    user.choose_model("features")
    user.click(user.window.sidebar.draw)
    editor = next(p.editors[p.key] for p in user.window.board.visible_panes if p.key == editor_key("images"))
    owned = [each for each in product((0, 1), repeat=3) if 0 < sum(each) < 3] * 2
    for index, own in enumerate(owned):
        if index:
            user.click(editor.buttons["New"])
        frame = editor.paint_area.image_rect()
        for stroke in (stroke for stroke, has in zip(strokes, own, strict=True) if has):
            ends = [frame.topLeft() + QPointF(x + 0.5, y + 0.5) * frame.width() / 8 for x, y in stroke]
            user.drag(editor.paint_area, *(end.toPoint() for end in ends))
    np.testing.assert_array_equal(user.data.values, np.array(owned) @ parts.reshape(3, -1))
    user.play_until(lambda: user.snapshot.run and user.snapshot.run.sweep > 300)

    editor, path = user.begin_figure(), tmp_path / "parts.pdf"
    user.click(editor.add)
    user.pick(editor.adding, "Number of features")
    user.save_figure(path)
    (page,) = PdfReader(path).pages
    assert round(page.mediabox.width * 25.4 / 72) == 183
    assert {"A", "B"} <= {*page.extract_text().split()}
    found = cogsim.load(path).summary()["images"] > 0.5
    assert sorted(found.tolist()) == sorted(parts.reshape(3, -1).tolist())


def test_a_reviewer_reopens_a_pdf_changes_the_prior_and_sees_both_runs(user, tmp_path):
    run, path, window = Run(find_example(find("mixture"), "three-clouds").setup()), tmp_path / "k.pdf", user.window
    run.sweep(60)
    run.figure("count").save(path)
    window.open_paths([path])
    user.wait(lambda: user.snapshot.run and user.snapshot.run.sweep == 60)
    assert "match the original's" in window.banner.text.text()
    again = window.banner.buttons["Run it again and compare"]
    user.click(again)
    assert "Change one first" in window.status.currentMessage()

    for alpha in (30, 10):
        user.type(window.sidebar.form.fields["alpha"].edit, str(alpha))
        user.click(again)
        user.wait(lambda: user.main_pane.panel.across and user.main_pane.drawn.overlay)
        assert user.main_pane.key == "count" and user.snapshot.setup.params.alpha == alpha
        assert all(run.content.caption.endswith("4 chains, sweeps 31–60") for run in user.main_pane.drawn.runs)
        path.unlink(missing_ok=True)  # it is not read again
    assert [mark.label for mark in user.main_pane.figure.legend] == [
        "run 1: α = 1",
        "run 2: α = 30",
        "run 3 (the main run)",
    ]

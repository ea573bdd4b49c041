"""For each model: draw, step, read the decision, go back, move a parameter, play on, and export a PDF."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from tests.figures.test_export import assert_journal_pdf

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def shown_table(user):
    panel, table = user.window.decision, user.window.decision.table
    if panel.as_table.isVisible() and not panel.as_table.isChecked():
        user.click(panel.as_table)
    return [[table.item(r, c).text() for c in range(table.columnCount())] for r in range(table.rowCount())]


def step_and_back(user):
    """Back must bring back the decision before, and Step then repeat the same one."""
    earlier = user.window.decision.subject.text(), shown_table(user)
    user.key(Key.Key_Right)
    later = user.window.decision.subject.text(), shown_table(user)
    user.key(Key.Key_Left)
    assert (user.window.decision.subject.text(), shown_table(user)) == earlier != later
    user.press("Step")
    assert (user.window.decision.subject.text(), shown_table(user)) == later
    user.press("Back")


def test_two_clouds_and_the_mixture(user, tmp_path):
    window = user.window
    user.click(window.sidebar.draw)
    assert len(user.data) == 0
    user.take_tool("Spray")
    for centre in [(2.5, 3), (7.5, 7)] * 3:
        user.stroke(centre)
    left = user.data.values[:, 0] < 5
    assert min(left.sum(), (~left).sum()) >= 12

    user.key(Key.Key_Right, times=17)
    assert window.decision.subject.text() == "Reseat item 17"
    assert window.decision.outcome.text().startswith(("It stayed", "It moved", "It left"))
    prior, fit, posterior = np.array([row[1:] for row in shown_table(user)], float).T
    np.testing.assert_allclose(posterior, prior * fit / (prior @ fit), rtol=0.06)
    assert sum("✓" in row[0] for row in shown_table(user)) == 1
    step_and_back(user)

    user.slide("alpha", -30)
    assert user.snapshot.setup.params.alpha < 0.5
    assert window.timeline.whereabouts.text() == f"Run 2.  Next: sweep 1, item 18 of {len(user.data)}"
    user.play_until(lambda: user.snapshot.run.timeline.now > 300)
    together = user.side_pane.figure.marks[0]
    same_cloud = left[together.row_items][:, None] == left[together.column_items]
    assert together.values[same_cloud].mean() > 0.8 > 0.05 > together.values[~same_cloud].mean()
    assert float(window.timeline.traces.topLevelItem(0).text(1)) < 1.1

    user.export("Clusters", tmp_path / "clusters.pdf")
    assert_journal_pdf(tmp_path / "clusters.pdf", 89, 76, "Stimuli and clusters")


@pytest.mark.long
def test_painted_images_and_the_buffet(user, tmp_path):
    window = user.window
    user.choose_model("features")
    user.click(window.sidebar.draw)
    painter = user.editor("images")
    parts = [((0, 0), (7, 0)), ((0, 2), (0, 7)), ((7, 2), (7, 7))]
    recipes = [[0], [1], [2], [0, 1], [0, 2], [1, 2], [0, 1, 2]]
    for index, recipe in enumerate(recipes):
        if index:
            user.click(painter.buttons["New"])
        frame = painter.paint_area.image_rect()
        for part in recipe:
            ends = [(frame.topLeft() + QPointF(x + 0.5, y + 0.5) * frame.width() / 8).toPoint() for x, y in parts[part]]
            user.drag(painter.paint_area, *ends)
    assert user.data.values.sum(1).tolist() == [8, 6, 6, 14, 14, 12, 20]

    user.key(Key.Key_Right, Modifier.ShiftModifier, times=3)
    user.key(Key.Key_Right)
    assert window.decision.subject.text().startswith("Does image 1 have feature")
    step_and_back(user)
    user.slide("alpha", 12)
    assert user.snapshot.setup.params.alpha > 1
    user.play_until(lambda: user.snapshot.run.timeline.now > 400)
    user.choose(user.side_pane.choice, "Number of features")
    bars = user.side_pane.figure.marks[0]
    assert bars.x[bars.heights.argmax()] == 3

    user.export("Buffet", tmp_path / "buffet.pdf")
    assert_journal_pdf(tmp_path / "buffet.pdf", 89, user.figures.link.shown.page.height, "Buffet", "new")


@pytest.mark.long
def test_clicked_points_and_the_gaussian_process(user, tmp_path):
    window = user.window
    user.choose_model("gp")
    user.click(window.sidebar.draw)
    places = [(1, 3), (3, 7), (5, 4), (7, 6), (9, 5)]
    for place in places:
        user.stroke(place)
    np.testing.assert_allclose(user.data.values, places, atol=0.1)
    assert user.snapshot.run.finished

    user.press("Restart")
    user.key(Key.Key_Right, times=2)
    assert window.decision.subject.text() == "Take in point 2"
    assert float(shown_table(user)[1][1]) == user.data.values[1, 1]
    step_and_back(user)
    user.slide("lengthscale", -15)
    assert user.snapshot.setup.params.lengthscale < 1
    assert window.timeline.whereabouts.text() == "Run 2.  2 of 5 points taken in"  # changed after going back
    user.play_until(lambda: user.snapshot.run.finished)
    mean = window.board.panes[0].figure.marks[1]
    np.testing.assert_allclose(np.interp(user.data.values[:, 0], mean.x, mean.y), user.data.values[:, 1], atol=0.1)

    user.export("Mean and band", tmp_path / "function.pdf")
    assert_journal_pdf(tmp_path / "function.pdf", 89, 76, "95% band")

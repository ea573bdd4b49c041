"""The canvas draws marks in the right place and at the right size, whatever the magnification."""

from functools import partial

import numpy as np
import pytest
from PIL import ImageQt
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from cogsim.figures import Axis, Figure, Line, Matrix, Points, Text
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import FigureCard

UNIT = Axis("x", (0, 1)), Axis("y", (0, 1))
MIDDLE, ENDS = np.array([0.5]), np.array([0.1, 0.9])


@pytest.fixture
def card(qtbot, qapp):
    made = FigureCard(theme := Theme(qapp))
    theme.choice = "Light"
    qtbot.addWidget(made)
    made.show()
    yield made
    theme.deleteLater()


def shown(card, qtbot, figure, zoom=1.0):
    card.canvas.theme.zoom = zoom
    card.canvas.theme.apply()
    card.show_content(figure)
    card.canvas.setFixedSize(round(400 * zoom), round(260 * zoom))
    qtbot.wait(20)
    return np.asarray(ImageQt.fromqpixmap(card.canvas.grab()).convert("RGB"), int)


def position(canvas, x, y):
    return canvas.mapFromScene(canvas.view_box.mapViewToScene(QPointF(x, y)))


def hover(canvas, at):
    buttons = Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(canvas.viewport(), QMouseEvent(QEvent.Type.MouseMove, at, canvas.mapToGlobal(at), *buttons))


@pytest.mark.parametrize(
    "mark",
    [
        Points(MIDDLE, MIDDLE, size=9, tone="alert"),
        Line(ENDS, ENDS, 2, tone="alert"),
        Text(MIDDLE, MIDDLE, ["WM"], has_background=True, tone="alert"),
        Matrix(np.array([[[1.0, 0, 0]]]), "colour", extent=(0.4, 0.6, 0.4, 0.6)),
    ],
    ids=lambda mark: type(mark).__name__,
)
def test_a_zoom_magnifies_a_mark_about_its_own_place(mark, card, qtbot):
    redness = {}
    for zoom in (1, 2):
        image = shown(card, qtbot, Figure("", *UNIT, [mark]), zoom)
        red = np.maximum(image[..., 0] - image[..., 1], 0)
        centre = [np.average(along, weights=red) for along in np.indices(red.shape)[::-1]]
        expected = position(card.canvas, 0.5, 0.5).toTuple()
        np.testing.assert_allclose(np.divide(centre, card.devicePixelRatioF()), expected, atol=2 * zoom)
        redness[zoom] = red.sum()
    assert redness[2] / redness[1] == pytest.approx(4, rel=0.2)


def test_the_pointer_and_the_key_follow_the_zoom(card, qtbot):
    point = Points(np.array([0.8]), np.array([0.2]), hover_texts=["the point"], label="a point")
    figure, canvas, heights = Figure("Title", *UNIT, [point], "Caption"), card.canvas, {}
    for zoom in (1, 2):
        shown(card, qtbot, figure, zoom)
        heights[zoom] = card.legend.sizeHint().height()
        for away, said in ((7, "the point"), (12, "Caption")):
            hover(canvas, QPointF(position(canvas, 0.8, 0.2)) + QPointF(away * zoom, 0))
            assert card.caption.text() == said
    assert heights[2] > 1.5 * heights[1]
    assert (canvas.accessibleName(), canvas.accessibleDescription()) == ("Title", "Caption")
    canvas.drawing_mode = True
    with qtbot.waitSignal(canvas.pressed) as press:
        qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=position(canvas, 0.3, 0.7))
    np.testing.assert_allclose(press.args, (0.3, 0.7), atol=0.005)


def test_text_that_is_too_small_is_said_to_be_left_out(card, qtbot):
    blank = shown(card, qtbot, Figure("", *UNIT, []))
    tiny = shown(card, qtbot, Figure("", *UNIT, [Text(MIDDLE, MIDDLE, ["a name"], max_size=(0.01, 0.01))]))
    rows, columns = np.nonzero((blank != tiny).any(2))
    assert rows.min() > 0.7 * len(blank) and columns.min() > 0.7 * blank.shape[1]


@pytest.mark.parametrize("kind", [partial(Text, texts=["a name"], anchor="right"), partial(Points, size=9)])
def test_a_name_or_a_point_at_the_edge_is_whole(kind, card, qtbot):
    def redness(x):
        image = shown(card, qtbot, Figure("", *UNIT, [kind(np.array([x]), MIDDLE, tone="alert")]))
        return np.maximum(image[..., 0] - image[..., 1], 0).sum()

    assert redness(0.999) == pytest.approx(redness(0.5), rel=0.1)
    assert redness(1.02) == 0


def test_the_axes_of_a_drawing_stay_put_as_the_first_points_are_drawn(user):
    user.choose_model("hypothesis-spaces")
    user.window.start_drawing()
    user.wait(lambda: not len(user.data))
    canvas = user.window.board.panes[0].canvas
    user.qtbot.wait(20)
    corners = [position(canvas, 1, 1), position(canvas, 9, 9)]
    for place in ((3, 3), (5, 6)):
        user.stroke(place)
        user.wait(lambda: canvas.figure.colour_key)
        user.qtbot.wait(20)
        assert [position(canvas, 1, 1), position(canvas, 9, 9)] == corners

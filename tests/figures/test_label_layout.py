"""However long the names are, labels stay apart and on the page, and marks can be told apart."""

import io
from itertools import combinations, product

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Sheet
from matplotlib.text import Text as Words
from pypdf import PdfReader
from scipy.spatial.distance import pdist

import cogsim
from cogsim.engine.examples import find_example
from cogsim.engine.run import Run
from cogsim.figures import Axis, Bars, Figure, Line, Matrix, Points, Text
from cogsim.figures.page import PageSettings
from cogsim.figures.palette import DARK, GROUP_COLOUR_COUNT, LIGHT, rgba
from cogsim.figures.tick_labels import fit_x_labels, fit_y_labels
from cogsim.models import find
from cogsim.models.drawing.shared_views import named_axis
from tests.harness.figures import rendered

SIZES, ENDS = (11, 10, 9, 8), np.array([0.0, 1.0])
LONG = "the time from the release of the lips to the onset of voicing, in milliseconds, as measured by hand"


def texts(lettering):
    return [text for _, text in lettering.ticks]


def test_names_are_whole_where_there_is_room_and_shrink_before_any_is_dropped():
    name = "Japanese_(katakana)/character01"
    assert texts(fit_y_labels(named_axis("", [name]), 200, 800, SIZES)) == [name]
    assert texts(fit_y_labels(named_axis("", [name]), 200, 400, SIZES)) == ["Japanese_…aracter01"]
    assert texts(fit_x_labels(named_axis("", [name]), 300, 200, SIZES)) == [name]
    names = [f"row {number}" for number in range(20)]
    fitted = fit_y_labels(named_axis("", names), 210, 400, SIZES)
    assert (texts(fitted), fitted.size) == (names, 9)
    assert texts(fit_y_labels(named_axis("", names), 150, 400, SIZES)) == names[::2]
    assert texts(fit_x_labels(named_axis("", names[:4]), 120, 200, SIZES))[0] == "row\n0"
    assert fit_x_labels(named_axis("", names), 300, 200, SIZES).rotated


def written(figure, page, monkeypatch):
    """Return the bounding box of each text that is drawn, as fractions of the page."""
    boxes, draw, save = {}, Words.draw, Sheet.savefig

    def noted(words, renderer):
        draw(words, renderer)
        if words.get_visible() and words.get_text():
            boxes[words] = words.get_window_extent(renderer).transformed(words.get_figure(True).transFigure.inverted())

    def saving(sheet, *arguments, **options):
        monkeypatch.setattr(Words, "draw", noted)
        save(sheet, *arguments, **options)

    monkeypatch.setattr(Sheet, "savefig", saving)
    rendered(figure, "png", page)
    return boxes


def assert_apart_and_within(boxes):
    for words, box in boxes.items():
        assert 0 <= box.min.min() <= box.max.max() <= 1, words
    for (first, box), (second, other) in combinations(boxes.items(), 2):
        assert not box.padded(-0.002).overlaps(other.padded(-0.002)), (first, second)


def test_long_words_stay_within_their_panel(monkeypatch):
    marks = [Matrix(np.eye(2), label=LONG), Text(ENDS[1:] + 0.45, ENDS[1:], ["a name at the right edge"], "right")]
    figure = Figure(LONG, named_axis(LONG, ["a", LONG]), named_axis(LONG, [LONG, "b"]), marks[:1], LONG)
    plain = Figure("", Axis("", (0, 1.5)), Axis("", (0, 1.5)), marks[1:])
    boxes = written([figure, plain], PageSettings(183, 90, dpi=100), monkeypatch)
    assert len(boxes) > 12
    assert_apart_and_within(boxes)


@pytest.mark.parametrize("example, view", list(product(("dots", "front-order"), ("restaurant", "clusters"))))
def test_the_names_of_items_keep_apart(example, view, monkeypatch):
    run = Run(find_example(find("mixture"), example).setup())
    run.sweep(1)
    boxes = written(run.figure(view), PageSettings(dpi=100), monkeypatch)
    assert all(any(name in words.get_text() for words in boxes) for name in run.algorithm.data.names)
    assert_apart_and_within(boxes)


def test_dollars_and_a_users_own_settings_change_nothing():
    figure = Figure("t", Axis("x", (0, 1)), Axis("y", (0, 1)), [Line(ENDS, ENDS, label="_a")], "from $a^^b$ on")
    usual = rendered(figure, "pdf", PageSettings())
    assert {"from $a^^b$ on", "_a"} <= set(PdfReader(io.BytesIO(usual)).pages[0].extract_text().splitlines())
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "axes.grid": True, "pdf.fonttype": 3}):
        assert rendered(figure, "pdf", PageSettings()) == usual
        assert matplotlib.rcParams["axes.grid"]


def test_items_that_differ_never_hide_each_other():
    run = Run(find_example(find("mixture"), "anderson").setup())
    run.sweep(1)
    points = next(mark for mark in run.figure("clusters").marks if isinstance(mark, Points))
    assert len(np.unique(np.c_[points.x, points.y].round(2), axis=0)) == 6


def test_categories_and_clusters_differ_in_colour():
    run = Run(find_example(find("mixture"), "dots").setup())
    run.sweep(1)
    categories = {mark.tone for mark in run.figure("predictions").marks if isinstance(mark, Bars)}
    assert len(categories) == 4
    assert categories == {mark.tone for mark in run.figure("dots").marks if isinstance(mark, Points)}
    assert not categories & set(run.summary()["partition"].tolist())


@pytest.mark.parametrize("palette", [LIGHT, DARK], ids=["light", "dark"])
def test_ids_beyond_the_palette_differ_in_shade(palette):
    ids = range(3 * GROUP_COLOUR_COUNT)
    cells = [f"#{cell[:3].tobytes().hex()}" for cell in palette.pixels(Matrix(np.array([ids], float), "ids"))[0]]
    assert cells == [palette.colour(k) for k in ids]
    assert len(set(cells)) == len(ids) == 3 * len(palette.groups)


def test_a_name_stays_as_it_was_typed():
    run = cogsim.start("mixture", pd.DataFrame({"x": [0.1, 2.0, 4.5]}, index=["the dog", "b", "c"]))
    said = str(run.step())
    assert "the dog" in said and "The dog" not in said


def test_a_blank_cell_is_white_in_a_pdf():
    figure = Figure("", Axis("", (-0.5, 1.5)), Axis("", (-0.5, 0.5)), [Matrix(np.array([[np.nan, 1.0]]))])
    (picture,) = PdfReader(io.BytesIO(rendered(figure, "pdf", PageSettings(dpi=30)))).pages[0].images
    assert picture.image.convert("RGB").getpixel((5, 5)) == (255, 255, 255)


@pytest.mark.parametrize("palette", [LIGHT, DARK], ids=["light", "dark"])
def test_the_further_colours_are_no_closer_to_any_other_than_the_first_nine_are_to_each_other(palette):
    shares = rgba(palette.shades)[:, :3] / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
    to_oklab = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    oklab = np.cbrt(linear @ np.transpose(to_cones)) @ np.transpose(to_oklab)
    assert len(oklab) == 27 and pdist(oklab).min() == pdist(oklab[:9]).min()

"""Figures that need no editing: their colours, their images, their fonts, and what is objected to."""

import io
from itertools import combinations

import numpy as np
import pytest
from pypdf import PdfReader
from scipy.spatial.distance import pdist

import cogsim
from cogsim.figures import Axis, Bars, Figure, Line, Matrix, Points, Text, named_ticks
from cogsim.figures.export import fonts
from cogsim.figures.page import PageSettings
from cogsim.figures.palette import PRINT, lightness, rgba
from tests.harness.figures import composed, pixels_of, rendered
from tests.harness.runs import example_run

UNIT = Axis("x", (0, 1))
ENDS = np.array([0.0, 1.0])
# Machado, Oliveira & Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "usual": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
}


@pytest.mark.parametrize("vision", VISIONS.values(), ids=VISIONS)
def test_the_colours_stay_apart_for_colour_blind_readers(vision):
    shares = rgba(PRINT.groups)[:, :3] / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt((linear @ np.transpose(vision)).clip(0, 1) @ to_xyz.T / to_xyz.sum(1)).T
    assert pdist(np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])).min() > 20


@pytest.mark.parametrize("grey", [False, True])
def test_any_two_series_differ_in_lightness_or_else_in_pattern(grey):
    lines = [Line(ENDS, ENDS, 1.5, tone=tone, label=str(tone)) for tone in range(6 if grey else 9)]
    bars = [Bars(ENDS, ENDS, tone=tone, label=str(tone)) for tone in ("muted", 2, 8)]
    sheet = composed(Figure("", UNIT, UNIT, lines), Figure("", UNIT, UNIT, bars)).to_matplotlib(grey=grey)
    for one, other in combinations(sheet.axes[0].lines, 2):
        gap = abs(lightness(one.get_color()) - lightness(other.get_color()))
        assert gap >= 9 or one.get_linestyle() != other.get_linestyle()
    assert grey or len({each.get_hatch() for each in sheet.axes[1].collections}) == 3
    assert min(pdist([[lightness(colour)] for colour in PRINT.groups[:6]])) > 9


def test_no_image_has_transparency_and_a_blank_cell_hides_nothing():
    axis = Axis("", (-0.5, 1.5))
    marks = [Matrix(np.ones((2, 2)), label="under"), Matrix(np.array([[np.nan, 1], [1, 1]]), "ids")]
    pdf = rendered(Figure("", axis, axis, marks), "pdf", PageSettings(dpi=72))
    assert len(PdfReader(io.BytesIO(pdf)).pages[0].images) == 3 and b"/SMask" not in pdf
    pixels = pixels_of(rendered(Figure("", axis, axis, marks), "png", PageSettings(100, 100, dpi=25.4)))
    assert pixels[75, 20].tolist() == PRINT.ramp("amount")[-1, :3].tolist()
    assert pixels[25, 20].tolist() == rgba(PRINT.groups)[1, :3].tolist()


def test_text_that_is_too_small_is_drawn_and_objected_to():
    tiny = Figure("", UNIT, UNIT, [Text(ENDS[:1] + 0.5, ENDS[:1] + 0.5, ["tiny"], max_size=(0.01, 0.01))])
    assert "tiny" in PdfReader(io.BytesIO(rendered(tiny, "pdf", PageSettings()))).pages[0].extract_text()
    (objection,) = composed(tiny).objections()
    assert "'tiny' is only" in objection


def test_names_that_have_no_room_are_owned_up_to_on_the_page():
    names = Axis("animal", (-0.5, 199.5), named_ticks([f"beast {number}" for number in range(200)]))
    figure = composed(Figure("", UNIT, names, []))
    assert figure.to_matplotlib().axes[0].get_ylabel().startswith("animal (1 in ")
    assert any("names on the vertical axis" in each for each in figure.objections())


def test_the_names_of_points_that_coincide_are_moved_apart():
    middle = np.full(4, 0.5)
    marks = [Points(middle, middle), Text(middle, middle, ["cat", "dog", "eel", "fox"], "right")]
    assert composed(Figure("", UNIT, UNIT, marks)).objections() == []
    (objection,) = composed(Figure("", UNIT, UNIT, [Text(middle[:2], middle[:2], ["cat", "dog"])])).objections()
    assert "'cat' and 'dog' overlap" in objection


def test_each_objection_comes_with_its_fault_and_goes_with_it():
    run = example_run("mixture", "three-clouds")
    run.sweep(20)
    assert ["not settled" in each for each in run.figure("count").objections()] == [True]
    run.until("settled")
    figure = run.figure("count")
    assert figure.objections() == figure.objections("png") == figure.objections("pdf", dpi=72) == []
    assert ["72 dpi" in each for each in figure.objections("png", dpi=72)] == [True]
    assert ["pt, and journals ask for 6" in each for each in figure.objections(font_size=5)] == [True]
    thin = figure.styled(layers={"current sample": {"width": 0.2}})
    assert ["0.2 pt wide" in each for each in thin.objections()] == [True]


def test_the_font_and_its_size_are_the_user_s(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "installed_families", lambda: ["DejaVu Serif"])  # it comes with matplotlib
    figure = composed(Figure("θ₁", UNIT, UNIT, []))
    figure.save(tmp_path / "a.pdf", font="dejavu serif", font_size=11)
    assert b"DejaVuSerif" in (tmp_path / "a.pdf").read_bytes()
    assert figure.to_matplotlib(font_size=11).axes[0].xaxis.label.get_fontsize() == 11
    with pytest.raises(cogsim.InputError, match="DejaVu Serif"):
        figure.save(tmp_path / "b.pdf", font="DejaVu Seriff")


@pytest.mark.parametrize(
    ("limits", "scale", "texts"),
    [
        ((-0.1, 0.25), "linear", ["−0.10", "−0.05", "0.00", "0.05", "0.10", "0.15", "0.20", "0.25"]),
        ((1e9, 1e9 + 3), "linear", None),
        ((0, 3e-9), "linear", None),
        ((0.01, 100), "log", ["0.01", "0.1", "1", "10", "100"]),
        ((1e-8, 1e-5), "log", ["10⁻⁸", "10⁻⁷", "10⁻⁶", "10⁻⁵"]),
    ],
)
def test_a_tick_says_where_it_is(limits, scale, texts):
    axes = composed(Figure("", UNIT, Axis("y", limits), [])).styled(yscale=scale).to_matplotlib().axes[0]
    written = [each.get_text() for each in axes.get_yticklabels()]
    assert len(set(written)) == len(written) > 2
    assert written == texts if texts else list(map(float, written)) == pytest.approx(axes.get_yticks(), rel=1e-12)


def test_latex_is_printed_as_typed_and_objected_to():
    figure = cogsim.start("gp", [[1, 2], [2, 3], [4, 1]]).figure("function")
    assert any("looks like LaTeX" in each for each in figure.styled(xlabel=r"$\alpha_0$").objections())
    assert not figure.styled(xlabel="Price from $5 to $10").objections()

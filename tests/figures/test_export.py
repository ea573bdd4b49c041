"""Saving figures as PDF, SVG and PNG files."""

import re
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from PIL import Image
from pypdf import PdfReader

import cogsim
from cogsim.engine.examples import examples, notes_page
from cogsim.engine.run import Run
from cogsim.figures.export.rendering import render_equation
from cogsim.models import REGISTRY
from tests.harness.cases import long_except

AWKWARD = ["$x$ costs $5", "<b>é</b>", "=1+1"]
EXAMPLES = {f"{m.name}-{name}": example for m in REGISTRY.values() for name, example in examples(m).items()}


def assert_journal_pdf(path, width, height, *words):
    (page,) = PdfReader(path).pages
    np.testing.assert_allclose(
        np.array([page.mediabox.width, page.mediabox.height], float) * 25.4 / 72, [width, height]
    )
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert fonts
    assert all("/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"] for font in fonts)
    assert all(word in page.extract_text() for word in words)


@pytest.fixture
def figure():
    frame = pd.DataFrame({"$a$": [0.1, 2.0, 4.5], "b": [1.5, 0.3, 2.2]}, index=AWKWARD)
    return cogsim.start("mixture", frame).figure("matrix")


def test_a_pdf_has_its_size_real_text_and_truetype_fonts(figure, tmp_path):
    figure.save(tmp_path / "a.pdf", width=89, height=60)
    assert_journal_pdf(tmp_path / "a.pdf", 89, 60, "Data by cluster", *AWKWARD)


def test_an_svg_keeps_names_as_typed(figure, tmp_path):
    figure.save(tmp_path / "a.svg", title=False)
    texts = {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {"$a$", *AWKWARD}
    assert "Data by cluster" not in texts


def test_a_png_has_its_size_and_bad_requests_are_refused(figure, tmp_path):
    figure.save(tmp_path / "a.PNG", width=127, height=50.8, dpi=100)
    with Image.open(tmp_path / "a.PNG") as image:
        assert image.size == (500, 200)
    for name, options in (("a.eps", {}), ("a.pdf", {"width": 4}), ("nowhere/a.pdf", {})):
        with pytest.raises(cogsim.InputError):
            figure.save(tmp_path / name, **options)


@pytest.mark.parametrize("example", long_except(EXAMPLES, "mixture-three-clouds"))
def test_every_view_of_every_example_exports(example, tmp_path):
    run = Run(example.setup())
    run.sweep(4)
    for view in run.setup.views:
        run.figure(view.name).save(tmp_path / "view.pdf")
        assert_journal_pdf(tmp_path / "view.pdf", 120, 90, run.figure(view.name).title)
        for mark, field in product(run.figure(view.name).marks, ("items", "row_items", "column_items")):
            if (rows := getattr(mark, field, None)) is not None:  # selection links views by the data's rows
                assert set(rows.tolist()) <= set(range(len(run.algorithm.data)))


@pytest.mark.parametrize("model", REGISTRY.values(), ids=REGISTRY)
def test_a_notes_page_has_equations_that_can_be_set(model):
    equations = re.findall(r"^\$\$(.+)\$\$$", notes_page(model), re.MULTILINE)
    assert 2 * len(equations) == notes_page(model).count("$$") > 0
    assert all(render_equation(tex, "black", 96).startswith(b"\x89PNG") for tex in equations)


def figure_naming(*names):
    return cogsim.start("mixture", pd.DataFrame({"x": np.arange(len(names)) / 3}, index=names)).figure("matrix")


@pytest.mark.long
def test_a_script_that_the_usual_font_lacks_gets_an_installed_one_or_a_warning(tmp_path, monkeypatch):
    """STIX, which comes with matplotlib, has the ⌓ that DejaVu Sans lacks."""
    stix = str(Path(matplotlib.get_data_path()) / "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [stix])
    figure_naming("⌓ кошка", "b").save(tmp_path / "a.pdf")
    assert_journal_pdf(tmp_path / "a.pdf", 120, 90, "⌓", "кошка")
    assert b"STIX" in (tmp_path / "a.pdf").read_bytes()
    with pytest.warns(UserWarning, match="No installed font has 猫"):
        figure_naming("猫", "b").save(tmp_path / "a.pdf")


def test_control_characters_do_not_break_an_svg(tmp_path):
    figure_naming("a\x01b", "猫\nc").save(tmp_path / "a.svg")
    assert {"a b", "猫 c"} <= {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}

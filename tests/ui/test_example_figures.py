"""The figures that come with cogsim, made with clicks and keys in the window alone.

With COGSIM_WRITE_EXAMPLE_FIGURES=1, these tests write them to resources/figures.
"""

import io
import os

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt

from cogsim.figures.export.rendering import preview, render
from cogsim.resources import EXAMPLE_FIGURES, FOLDER
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.replications import GALLERY
from tests.figures.test_export import assert_journal_pdf
from tests.harness.cases import long_except
from tests.ui.figure_editing import FigureUser

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
CONTROL_SHIFT = CONTROL | Qt.KeyboardModifier.ShiftModifier


def begin(user, view=None):
    """Begin a figure with no subtitles, since its caption will say what they say."""
    user.begin_figure(view)
    return without_subtitles(FigureUser(user))


def without_subtitles(author):
    author.tick(author.tab(author.editor.page_form).switches["subtitles"])
    return author


def begin_with_replication(user, name):
    user.key(Key.Key_G, CONTROL)
    gallery = user.window.gallery
    user.click(gallery.tiles.tiles[list(GALLERY).index(name)])
    user.wait(lambda: name in gallery.findings)
    user.click(gallery.export)
    user.focus_figures()
    author = without_subtitles(FigureUser(user))
    author.type(author.editor.page_form.title.edit, "")
    return author


def set_parameter(user, name, text):
    user.type(user.window.sidebar.form.fields[name].edit, text)
    user.window.board.take_focus()


def retitle(author, *titles):
    for panel, title in enumerate(titles):
        author.rewrite(panel, "title", title)


def write_caption(author, text):
    author.editor.review.caption.selectAll()
    author.editor.review.caption.insertPlainText(text)
    author.editor.review.commit()
    author.user.wait()


def label_axes(author, x, y, panel=0):
    author.rewrite(panel, "xlabel", x)
    author.rewrite(panel, "ylabel", y)


def densities(user):
    user.choose_model("density")
    set_parameter(user, "bandwidth", "0.35")
    user.press("Sweep")
    user.click(user.window.transport.widgetForAction(user.window.transport.settle))
    user.wait(lambda: not user.snapshot.playing)
    author = begin(user)
    for layer in ("kernel estimate", "mixture"):
        author.layer(layer, toggle=True)
    author.colour("one Gaussian", "Black")
    author.add("A kernel")
    author.colour("their sum", "Black")
    author.colour("one point's", "Grey")
    author.add("The mixture")
    for panel, line in enumerate(("one Gaussian", "their sum", "density of the next item")):
        author.select(panel)
        author.type(author.layer(line).line_width.lineEdit(), "1" if panel == 2 else "1.25")
        author.type(author.layer("points").marker_size.lineEdit(), "3")
        if panel < 2:
            author.colour("points", "Black")
        author.layer("legend", toggle=True)
    retitle(author, "Parametric", "Nonparametric", "Nonparametric Bayesian")
    for switch in ("share_x", "share_y"):
        author.tick(author.tab(author.editor.page_form).switches[switch])
    label_axes(author, "Value", "Density")
    write_caption(
        author,
        "Three estimates (black curves) of a density from the same 40 generated values (points below zero). (A) One "
        "Gaussian cannot have two peaks. (B) The sum of a kernel on each value (grey; bandwidth 0.35) also follows the "
        "noise. (C) One sample from a Dirichlet-process mixture (α = 1) has a curve for each cluster, in the colour of "
        "its values.",
    )
    return author


def restaurant(user):
    user.choose_model("partition-prior")
    set_parameter(user, "customers", "10")
    user.press("Sweep")
    author = begin(user)
    author.add("Assignments")
    retitle(author, "Customers at tables", "The assignments that they imply")
    label_axes(author, "Cluster", "Customer", panel=1)
    write_caption(
        author,
        "One draw of ten customers from the Chinese restaurant process (α = 2). (A) Each table is a cluster. The grey "
        "numbers give the order in which the customers came. The next customer joins a table of n with probability "
        "n/(10 + α), and a new table with probability α/(10 + α). (B) The same draw as a matrix, in which a filled "
        "cell is a customer's cluster. Colours only match B to A.",
    )
    return author


def buffet(user):
    user.choose_model("feature-prior")
    set_parameter(user, "customers", "6")
    set_parameter(user, "alpha", "3")
    user.press("Sweep")
    author = begin(user)
    author.add("Ownership")
    retitle(author, "Customers and dishes", "The ownership matrix that they imply")
    label_axes(author, "Dish", "Customer")
    label_axes(author, "Feature", "Customer", panel=1)
    write_caption(
        author,
        "One draw of six customers from the Indian buffet process (α = 3). (A) Customer n takes each dish with the "
        "chance m/n, where m earlier customers took it, and then a Poisson(α/n) number of new dishes. The dishes that "
        "were taken are shaded. (B) The same draw as a binary matrix, in which a filled cell is a feature that a "
        "customer has. Colours only match B to A.",
    )
    return author


def wholes_and_parts(user):
    author = begin_with_replication(user, next(name for name, each in GALLERY.items() if "9.4" in each.title))
    author.type(author.editor.page_form.columns.lineEdit(), "3")
    middles = [author.editor.page_view.rect_of(box).center().toPoint() for box in author.shown.preview.axes]
    user.drag(author.editor.page_view, middles[3], (middles[1] + middles[3]) / 2, middles[1])
    for panel in (0, 2):
        author.select(panel)
        author.type(author.tab(author.editor.panel_form).spans[0].lineEdit(), "2")
        author.rewrite(panel, "keylabel", "Weight in PCA and ICA, scaled")
    author.page_number("height", 176)
    retitle(author, "Parts that go together", "Objects never shown", "Parts that vary freely", "Surprise at them")
    label_axes(author, "", "Surprise (−log P)", panel=3)
    author.rewrite(3, "legend", "after A", key="correlated set")
    author.rewrite(3, "legend", "after C", key="independent set")
    write_caption(
        author,
        "What counts as a feature depends on the other objects, which were generated after Austerweil & Griffiths "
        "(2011). The first object is the same in A and C. In the best sample of 400 sweeps, the model with the Indian "
        "buffet process (IBP) makes it one feature in A, and three in C, where the features share out the bar that "
        "every object has. Principal and independent components (PCA, ICA) find no whole object in A, and at most five "
        "of the six parts in C. (B, D) New combinations of the parts are expected only after C.",
    )
    return author


def length_scales(user):
    user.choose_model("gp")
    user.press("Sweep")
    user.click(user.window.sidebar.form.fields["lengthscale"].across)
    user.type(user.main_pane.across_bar.fields[0].values, "1.3, 0.3")
    user.window.board.take_focus()
    author = begin(user)
    author.type(author.layer("data").marker_size.lineEdit(), "4")
    user.click(author.editor.layers_form.for_all)
    author.type(author.tab(author.editor.panel_form).limits["y"], "1 10")
    retitle(author, "Long length scale (ℓ = 1.3)", "Short length scale (ℓ = 0.3)")
    label_axes(author, "Input x", "Output y")
    author.annotate("arrow", 1, (5.4, 9.6), (5.4, 5.9), text="back to the prior mean")
    write_caption(
        author,
        "The posterior of a Gaussian process with a radial basis kernel, given the same 13 generated points. The band "
        "is the mean ± 1.96 standard deviations of the function. With the shorter length scale (B), the mean follows "
        "the points more closely. Away from them it is less certain, and returns to the prior mean, which is set to "
        "the mean of the points.",
    )
    return author


def extrapolation(user):
    author = begin_with_replication(user, "extrapolation")
    for switch in ("share_x", "share_y"):
        author.tick(author.editor.page_form.switches[switch])
    label_axes(author, "Cue", "Response")
    author.rewrite(None, "legend", "model, fitted", key="fitted")
    author.rewrite(None, "legend", "model, predicted", key="left out of the fit")
    author.select(0)
    author.type(author.tab(author.editor.panel_form).limits["x"], "-5 105")
    author.page_number("height", 70)
    write_caption(
        author,
        "Trained only in the shaded range, people extrapolate nearly in a line. Their mean responses (DeLosh et al., "
        "1997) were digitised from a published figure. The solid curves are the posterior mean of a mixture of "
        "Gaussian processes. Its four parameters were fitted to people's responses to all three functions (dark), or "
        "only to the two other functions (light). Without B's own responses, the model takes B's function for a line, "
        "and overshoots. Where the true function cannot be seen, it lies under the model's curves.",
    )
    return author


def rectangles(user):
    user.choose_model("rectangle")
    author = begin(user)
    author.layer("to come", toggle=True)
    user.leave_figures()
    user.press("Sweep")
    user.key(Key.Key_E, CONTROL_SHIFT)
    user.focus_figures()
    author.add("Extent")
    for layer in ("these examples", "legend"):
        author.layer(layer, toggle=True)
    for count in (2, 3, 4, 6, 10, 50):
        author.colour(f"n = {count}", "Black")
        user.choose(author.editor.layers_form.marker, "circle")
        user.choose(author.editor.layers_form.line, "solid")
    author.type(author.tab(author.editor.panel_form).limits["x"], "0 10.6")
    author.type(author.editor.panel_form.limits["y"], "-0.3 8.4")
    author.tick(author.tab(author.editor.page_form).switches["share_y"])
    author.page_number("height", 72)
    retitle(author, "Two examples", "Six examples", "How far they generalise")
    for panel in (0, 1):
        author.rewrite(panel, "xlabel", "Cholesterol")
        author.type(author.tab(author.editor.panel_form).limits["x"], "2.3 7.5")
    for line in author.shown.preview.plots[2].figure.legend:
        author.annotate("note", 2, (9.4, line.y[-1]), text=line.label)
    author.rewrite(0, "ylabel", "Insulin")
    label_axes(author, "Range of the examples", "Extent beyond the examples", panel=2)
    write_caption(
        author,
        "Learning a rectangle from made-up positive examples, after Tenenbaum (1999), under the prior 1/s on the "
        "length s of each side. (A, B) Shade is the probability that a point is in the concept. Its contour at 0.5 "
        "closes in on the smallest rectangle (the MIN rule) as examples are added. (C) That contour lies further "
        "beyond n examples if they are fewer, or if their range is wider.",
    )
    return author


MAKERS = {name: globals()[name.replace("-", "_")] for name in EXAMPLE_FIGURES}


@pytest.mark.long
@pytest.mark.parametrize("name", EXAMPLE_FIGURES)
def test_an_example_figure_is_made_in_the_window_alone(user, name, tmp_path):
    author = MAKERS[name](user)
    user.save_figure(tmp_path / "figure.pdf")
    shipped = FOLDER / "figures" / f"{name}.pdf"
    if os.environ.get("COGSIM_WRITE_EXAMPLE_FIGURES"):
        shipped.write_bytes((tmp_path / "figure.pdf").read_bytes())
    assert not author.shown.preview.objections
    again = preview(rebuild(shipped, {}).composition, author.shown.dpi)
    np.testing.assert_array_equal(again.pixels, author.shown.preview.pixels)


@pytest.mark.parametrize("name", long_except(list(EXAMPLE_FIGURES), *(set(EXAMPLE_FIGURES) - {"wholes-and-parts"})))
def test_an_example_figure_is_rebuilt_from_its_file_with_editable_text(name):
    shipped = FOLDER / "figures" / f"{name}.pdf"
    rebuilt = rebuild(shipped, {})
    assert not rebuilt.differing and rebuilt.composition.caption
    words = [
        PdfReader(pdf).pages[0].extract_text() for pdf in (shipped, io.BytesIO(render(rebuilt.composition, "pdf")))
    ]
    assert words[0] == words[1]
    assert_journal_pdf(shipped, rebuilt.composition.page.width, rebuilt.composition.page.height, "A", "B")

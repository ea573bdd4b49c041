"""The views of the structure models, and of the searches for structural forms and matrix decompositions."""

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim import models
from cogsim.data.generators import planted
from cogsim.engine.examples import examples
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.figures import Line, Matrix, Shapes, Text
from cogsim.models.forms.structural_forms import FORMS
from cogsim.models.forms.views.layouts import layout_for_form
from cogsim.models.grammar import discrete_factors
from cogsim.models.grammar.fitting import StructureFitter
from cogsim.models.grammar.structures import MatrixProduct


def opened(model, example, **params):
    """Start a run of one of the model's examples, with these parameters changed."""
    return Run(examples(models.find(model))[example].setup().changed(params))


def texts_of(figure):
    return [text for mark in figure.marks if isinstance(mark, Text) for text in mark.texts]


def test_slices_are_chosen_by_name_and_the_draws_still_count():
    run = opened("irm", "kinship")
    run.sweep(10)
    before = run.summary()
    run.set(slices="Aunt, cousin")
    assert sorted(texts_of(run.figure("blocks"))) == ["aunt", "cousin"]
    assert run.summary().caption == before.caption

    run.set(slices="aunt, niece")
    figure, schema = run.figure("blocks"), run.algorithm.schema
    assert "No slice is called 'niece'." in run.algorithm.notes and figure.caption.endswith("aunt")
    assert (figure.y.label, figure.x.label) == ("speaker", "relative")
    rows, columns = ([schema.kinds[0].names.index(name) for _, name in axis.ticks] for axis in (figure.y, figure.x))
    aunts = schema.relations[0].cells[..., schema.kinds[1].names.index("aunt")]
    assert np.array_equal(figure.colour_key.values, aunts[np.ix_(rows, columns)], equal_nan=True)


def test_with_three_axes_a_colour_is_the_same_terms_in_the_blocks_and_in_the_graph():
    run = opened("irm", "kinship")
    run.sweep(20)
    blocks = run.figure("blocks")
    tones = dict(zip(texts_of(blocks), (mark.tone for mark in blocks.marks if isinstance(mark, Shapes)), strict=True))
    legend = run.figure("graph").legend
    assert legend and all(tones[mark.label.split(",")[0].split(" +")[0]] == mark.tone for mark in legend)
    assert not any(isinstance(mark, Matrix) and mark.scale == "ids" for mark in blocks.marks)


@pytest.mark.parametrize(
    ("model", "example", "view"),
    [("nested-crp", "animals", "nodes"), ("hdp", "blends", "topics"), ("category-hierarchy", "planted", "topics")],
)
def test_topics_and_their_headings_have_one_legible_size_in_a_small_pane(model, example, view):
    run = opened(model, example)
    run.sweep(2)
    figure = run.figure(view)
    units = np.array([360, 180]) / np.abs([np.diff(axis.limits)[0] for axis in (figure.x, figure.y)])
    sizes = {mark.font_size(*units, 12) for mark in figure.marks if isinstance(mark, Text)}
    assert len(sizes) == 1 and min(sizes) > 7


@pytest.mark.parametrize("form", ["chain", "ring", "hierarchy", "tree", "grid"])
def test_a_graph_gives_each_edges_length_beside_it(form):
    run = cogsim.start(
        "forms", planted.features_over_graph("ring", 200, 1)[0].with_rows(np.arange(6)), forms=form, cost=0
    )
    run.sweep(1)
    figure, fit = run.figure("graph"), scene_of(run.chains).state.fits[form]
    numbers = next(mark for mark in figure.marks if isinstance(mark, Text) and mark.tone == "muted")
    between_clusters = [length for *_, length in run.summary()["graph"]][6:]
    assert between_clusters and list(map(float, numbers.texts)) == pytest.approx(between_clusters, rel=0.05)
    names = [np.array(figure.names)[fit.graph.assignments == node].tolist() for node in range(fit.graph.nodes)]
    places = layout_for_form(FORMS[form], fit, names).positions[fit.graph.edges]
    spots = np.column_stack([numbers.x, numbers.y])
    assert ((places.min(1) - 0.06 <= spots) & (spots <= places.max(1) + 0.06)).all()


@pytest.mark.parametrize(("model", "example"), [("forms", "animals"), ("matrix-grammar", "co-clustering")])
def test_no_pane_of_a_search_is_blank_before_it_begins(model, example):
    run = opened(model, example)
    for view in run.setup.views:
        figure = view.draw(scene_of(run.chains))
        assert any(not mark.empty for mark in figure.marks if not isinstance(mark, Line)), view.name


def test_an_outer_rule_is_fitted_once_for_all_its_inner_ones(monkeypatch):
    cells, spectrum, shapes = (
        planted.structured_matrix("low rank", 30, 3, 1.0, 1)[0].values,
        discrete_factors.spectrum,
        [],
    )
    monkeypatch.setattr(
        discrete_factors, "spectrum", lambda cells, most: shapes.append(cells.shape) or spectrum(cells, most)
    )
    fitter = StructureFitter(cells, np.arange(30), np.arange(30), 10)
    for inner in ("G", MatrixProduct("M", "G"), MatrixProduct("C", "G")):
        fitter.fit(MatrixProduct(inner, "G"))
    assert shapes.count(cells.shape) == 1


def test_the_irm_offers_only_the_parameters_that_its_relation_has_a_use_for():
    special = {"mean", "shape", "slices"}
    assert special & set(opened("irm", "kinship").setup.params_in_effect()) == {"slices"}
    assert special & set(opened("irm", "purchases").setup.params_in_effect()) == set()
    repeated = pd.DataFrame({"from": list("aabc"), "to": list("bbca")})
    assert special & set(cogsim.start("irm", repeated).setup.params_in_effect()) == {"mean", "shape"}

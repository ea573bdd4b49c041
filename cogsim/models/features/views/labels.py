"""Views of the categories and rules that are made of features."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, Text, Tone
from cogsim.figures.palette import category_tone
from cogsim.figures.short_names import shortened, shortened_distinctly
from cogsim.models.drawing.pictures import PictureRow, gallery, message_figure, picture_rows_figure
from cogsim.models.drawing.shared_views import id_strip, named_axis, page_of_rows, reference_line, summary_caption
from cogsim.models.features.categories import CategoryFeatures, diagnosticity, profiles
from cogsim.models.features.draws import in_use
from cogsim.models.features.rules import HAS, LACKS, FeatureRules, terms_of
from cogsim.models.features.views.galleries import MOST_PICTURES, current


def members(scene: Scene) -> Figure:
    """Framed in their categories' colours."""
    model: CategoryFeatures = scene.algorithm
    (rows, which), assignment = page_of_rows(scene, MOST_PICTURES), model.current(scene.state)["assignment"]
    rows, texts = rows[np.argsort(assignment[rows], kind="stable")], [*model.levels, "?"]
    names, categories = shortened_distinctly(model.data.row_names, 8), shortened_distinctly(texts, 6)
    labels = [f"{names[row]}: {categories[model.labels[row]]}" for row in rows]
    tones = [category_tone(category) for category in assignment[rows].tolist()]
    figure = gallery(model.data, model.data.values[rows, None], labels, tones, model.noun, rows)
    return replace(figure, title="Objects by category", caption=scene.caption + which)


def profile(scene: Scene) -> Figure:
    model: CategoryFeatures = scene.algorithm
    ids, draw = in_use(model.current(scene.state), model.marks)
    z, assignment = draw["ownership"], draw["assignment"]
    shares, names = profiles(z, assignment), []
    for g in np.unique(assignment):
        given = model.labels[(assignment == g) & (model.labels >= 0)]
        label = f": mostly {shortened_distinctly(model.levels, 8)[np.bincount(given).argmax()]}" if len(given) else ""
        names.append(f"{g + 1}{label} ({(assignment == g).sum()}×)")
    bits, columns = diagnosticity(z, assignment), np.arange(len(ids))
    marks: list[Mark] = [
        Matrix(shares, label="share that own it"),
        id_strip(np.array([category_tone(category) for category in np.unique(assignment)]), 0.5),
        Text(columns, np.full(len(ids), len(names)), [f"{each:.2f}" for each in bits], max_size=(0.95, 0.8)),
    ]
    x = named_axis("feature", [str(k + 1) for k in ids], before=0.5)
    return Figure(
        "What tells them apart", x, named_axis("category", [*names, "information, bits"], True), marks, scene.caption
    )


def wording(scene: Scene) -> Figure:
    model: FeatureRules = scene.algorithm
    features, rows = current(scene), list[PictureRow]()
    for term in terms_of(in_use(model.current(scene.state), model.marks)[1]["roles"]):
        named = np.r_[np.flatnonzero(term == HAS), np.flatnonzero(term == LACKS)]
        labels = [
            f"{'and ' * (n > 0)}{'has' if term[k] == HAS else 'LACKS'} {features.ids[k] + 1}"
            for n, k in enumerate(named)
        ]
        heading = "or if it" if rows else f"'{shortened(model.member, among=model.levels)}' if it"
        rows.append(PictureRow(heading, features.images[named], False, labels, features.ids[named].tolist()))
    if not rows:
        return replace(
            message_figure("This sample's rule is empty, so it is never true."), title="The rule", caption=scene.caption
        )
    return picture_rows_figure("The rule", model.data, rows, scene.caption)


def labels(scene: Scene) -> Figure:
    model, level = scene.algorithm, getattr(scene.algorithm, "member", None) or scene.algorithm.levels[0]
    marks: list[Mark] = [reference_line((-0.5, len(model.data) - 0.5), (0.5, 0.5))]
    code, others = model.levels.index(level), [name for name in model.levels if name != level]
    kinds: list[tuple[np.ndarray, Tone, float, str]] = [
        (model.labels == code, "accent", 7, f"labelled {level}"),
        (
            (model.labels != code) & (model.labels >= 0),
            "muted",
            3.5,
            f"labelled {others[0] if len(others) == 1 else 'otherwise'}",
        ),
        (model.labels < 0, "ink", 6, "no label"),
    ]
    for members, tone, size, label in kinds:
        if scene.summary and len(rows := np.flatnonzero(members)):
            chances = scene.summary["predictions"][level][rows]
            marks.append(Points(rows, chances, None, rows, size, tone == "ink", tone=tone, label=label))
    x, y = named_axis(model.noun, model.data.row_names), Axis(f"P({level})", (-0.05, 1.05))
    return Figure("Predicted labels", x, y, marks, summary_caption(scene), names=model.data.row_names)

"""Views of the models that explain objects' labels by their features: the categories, the rule and the predictions."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, Text, Tone
from cogsim.figures.palette import category_tone
from cogsim.figures.short_names import shortened, shortened_distinctly
from cogsim.models.drawing.pictures import PictureRow, gallery, message_figure, picture_rows_figure
from cogsim.models.drawing.shared_views import id_strip, named_axis, page_of_rows, reference_line, summary_caption
from cogsim.models.features.categories import CategoryFeatures, diagnosticity, profiles
from cogsim.models.features.draws import features_in_use
from cogsim.models.features.gibbs import GibbsFeaturesState
from cogsim.models.features.labelled import LabelledFeatures
from cogsim.models.features.rules import HAS, LACKS, FeatureRules, distinct_terms
from cogsim.models.features.views.galleries import MAX_PICTURES, current_features


def objects_by_category(scene: Scene[CategoryFeatures, GibbsFeaturesState]) -> Figure:
    """Draw a page of objects with their labels, sorted by category and framed in their categories' colours."""
    algorithm = scene.algorithm
    assignment = algorithm.current(scene.state)["assignment"]
    rows, page_note = page_of_rows(scene, MAX_PICTURES)
    rows = rows[np.argsort(assignment[rows], kind="stable")]
    names = shortened_distinctly(algorithm.data.row_names, 8)
    label_names = shortened_distinctly([*algorithm.levels, "?"], 6)  # an object with no label has the index -1
    labels = [f"{names[row]}: {label_names[algorithm.labels[row]]}" for row in rows]
    tones = [category_tone(category) for category in assignment[rows].tolist()]
    figure = gallery(algorithm.data, algorithm.data.values[rows, None], labels, tones, algorithm.noun, rows)
    return replace(figure, title="Objects by category", caption=scene.caption + page_note)


def category_profiles(scene: Scene[CategoryFeatures, GibbsFeaturesState]) -> Figure:
    """Draw the proportion of each category that owns each feature, above each feature's diagnosticity in bits."""
    algorithm = scene.algorithm
    ids, draw = features_in_use(algorithm.current(scene.state), algorithm.feature_parameters)
    z, assignment = draw["ownership"], draw["assignment"]
    categories = np.unique(assignment)
    names = []
    for category in categories:
        is_member = assignment == category
        name = f"{category + 1}"
        given_labels = algorithm.labels[is_member & (algorithm.labels >= 0)]
        if len(given_labels):
            name += f": mostly {shortened_distinctly(algorithm.levels, 8)[np.bincount(given_labels).argmax()]}"
        names.append(f"{name} ({is_member.sum()}×)")
    bits = [f"{each:.2f}" for each in diagnosticity(z, assignment)]
    marks: list[Mark] = [
        Matrix(profiles(z, assignment), label="share that own it"),
        id_strip(np.array([category_tone(category) for category in categories]), 0.5),
        Text(np.arange(len(ids)), np.full(len(ids), len(names)), bits, max_size=(0.95, 0.8)),
    ]
    x = named_axis("feature", [str(k + 1) for k in ids], before=0.5)
    y = named_axis("category", [*names, "information, bits"], downward=True)
    return Figure("What tells them apart", x, y, marks, scene.caption)


def rule(scene: Scene[FeatureRules, GibbsFeaturesState]) -> Figure:
    """Draw the present sample's rule, with a row for each term that pictures the features to be had or lacked."""
    algorithm = scene.algorithm
    features = current_features(scene)
    _, draw = features_in_use(algorithm.current(scene.state), algorithm.feature_parameters)
    rows: list[PictureRow] = []
    for term in distinct_terms(draw["roles"]):
        mentioned = np.r_[np.flatnonzero(term == HAS), np.flatnonzero(term == LACKS)]
        first, *rest = (f"{'has' if term[k] == HAS else 'LACKS'} {features.ids[k] + 1}" for k in mentioned)
        labels = [first, *(f"and {literal}" for literal in rest)]
        heading = "or if it" if rows else f"'{shortened(algorithm.positive_label, among=algorithm.levels)}' if it"
        rows.append(PictureRow(heading, features.images[mentioned], False, labels, features.ids[mentioned].tolist()))
    if not rows:
        message = message_figure("This sample's rule is empty, so it is never true.")
        return replace(message, title="The rule", caption=scene.caption)
    return picture_rows_figure("The rule", algorithm.data, rows, scene.caption)


def predicted_labels(scene: Scene[LabelledFeatures, GibbsFeaturesState]) -> Figure:
    """Plot each object's predicted probability of one label, in a style that shows which label it was given, if any.

    The label is the one that the rule gives or, in a model that has no rule, the first.
    """
    algorithm = scene.algorithm
    label = algorithm.positive_label if isinstance(algorithm, FeatureRules) else algorithm.levels[0]
    code = algorithm.levels.index(label)
    other_labels = [name for name in algorithm.levels if name != label]
    other = other_labels[0] if len(other_labels) == 1 else "otherwise"
    groups: list[tuple[np.ndarray, Tone, float, str]] = [
        (algorithm.labels == code, "accent", 7, f"labelled {label}"),
        ((algorithm.labels != code) & (algorithm.labels >= 0), "muted", 3.5, f"labelled {other}"),
        (algorithm.labels < 0, "ink", 6, "no label"),
    ]
    marks: list[Mark] = [reference_line((-0.5, len(algorithm.data) - 0.5), (0.5, 0.5))]
    for is_in_group, tone, size, legend in groups:
        rows = np.flatnonzero(is_in_group)
        if scene.summary and len(rows):
            probabilities = scene.summary["predictions"][label][rows]
            marks.append(Points(rows, probabilities, None, rows, size, tone == "ink", tone=tone, label=legend))
    x = named_axis(algorithm.noun, algorithm.data.row_names)
    y = Axis(f"P({label})", (-0.05, 1.05))
    return Figure("Predicted labels", x, y, marks, summary_caption(scene), names=algorithm.data.row_names)

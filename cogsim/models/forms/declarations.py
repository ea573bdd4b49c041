"""The models over graphs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from cogsim.data.domains import arguments, graphs, similarities
from cogsim.data.table import Table
from cogsim.engine.protocol import Handover, Inputs, Model, Need, Scene, View
from cogsim.errors import InputError
from cogsim.models.forms import form_views, induction_views
from cogsim.models.forms.discovery import Discovery
from cogsim.models.forms.induction import Induction
from cogsim.models.forms.params import FormParams, InductionParams, forms_named, kind_of
from cogsim.models.forms.shapes import FORMS as EACH_FORM

FAMILY = "Discovering structure"


def tried(name: str) -> Need:
    return Need(f"'{name}' among the forms", lambda setup: name in forms_named(setup.params.forms))


def to_induction(setup: Any, scene: Scene, views: Sequence[str]) -> tuple[Table, Inputs, Mapping[str, Any]]:
    model, state = scene.algorithm, scene.state
    if not (ranked := model.ranked(state)):
        raise InputError("There is no graph yet. Play the search first.")
    name = next(name for name in (*views, *ranked) if name in ranked)
    graph, sigma = model.as_graph(name, state.fits[name]).as_table(), state.fits[name].sigma
    inputs = {"graph": graph} | ({"similarities": model.data} if model.kind == "similarities" else {})
    return arguments.blank(), inputs, {"sigma": float(f"{min(max(sigma, 1e-3), 1e3):.4g}")}


def is_rated(setup: Any) -> bool:
    try:
        return any(each.rating is not None for each in arguments.arguments_in(setup.data))
    except InputError:
        return False


FORMS = Model(
    name="forms",
    title="Structural form",
    family=FAMILY,
    about="Finds whether things are best arranged as a tree, a ring, a chain or another form, and draws that graph.",
    assumes="Forms were equally likely, and each node of a graph had a cost. Features were Gaussian over the graph, "
    "whose exponential edge lengths were integrated out by Laplace's method; a relation held mostly along its links.",
    citation="Kemp & Tenenbaum (2008), PNAS 105, 10687-10692",
    stimuli="cells",
    params=FormParams,
    build=Discovery,
    views=(
        View("graph", "Graph", form_views.graph),
        View("ranking", "Forms ranked", form_views.ranking),
        View("data", "The data, in its order", form_views.sorted_data),
        *(View(name, f"The best {name}", partial(form_views.best_of, name), tried(name)) for name in EACH_FORM),
    ),
    inputs={"graph": "a list of edges to score, in place of the search"},
    handover=Handover(
        "Reason over this graph",
        "Take the best graph to Property induction or, if a pane shows one form's best, that.",
        "induction",
        to_induction,
        Need("features or similarities", lambda setup: kind_of(setup.params, setup.data) != "relations"),
    ),
)
INDUCTION = Model(
    name="induction",
    title="Property induction",
    family=FAMILY,
    about="Judges who else has a property, by how it would spread over a tree, a map or a food web.",
    assumes="In diffusion, a property was a Gaussian over the graph, cut at zero. In transmission, it arose at a "
    "background rate and passed along each arrow with a fixed chance.",
    citation="Kemp & Tenenbaum (2009), Psychological Review 116, 20-58",
    stimuli="arguments",
    params=InductionParams,
    build=Induction,
    views=(
        View("spread", "The property's spread", induction_views.spread),
        View("people", "Beside people", induction_views.people, Need("people's strengths", is_rated)),
        View("strengths", "Strengths", induction_views.strengths),
    ),
    inputs={
        "graph": "a list of edges, or a Newick tree",
        "similarities": "a matrix or a list of pairs, for maximum similarity and coverage",
    },
    background={
        "graph": graphs.is_graph,
        "similarities": lambda table: not arguments.is_arguments(table) and similarities.is_similarities(table),
    },
)

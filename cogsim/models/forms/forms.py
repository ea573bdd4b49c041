"""The discovery of structural form."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from cogsim.data.domains import arguments
from cogsim.data.table import Table
from cogsim.engine.protocol import Handover, Inputs, Model, Need, Scene, View
from cogsim.errors import InputError
from cogsim.models.forms.discovery import Discovery
from cogsim.models.forms.params import FormParams, forms_named, kind_of
from cogsim.models.forms.shapes import FORMS as EACH_FORM
from cogsim.models.forms.views import forms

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
        View("graph", "Graph", forms.graph),
        View("ranking", "Forms ranked", forms.ranking),
        View("data", "The data, in its order", forms.sorted_data),
        *(View(name, f"The best {name}", partial(forms.best_of, name), tried(name)) for name in EACH_FORM),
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

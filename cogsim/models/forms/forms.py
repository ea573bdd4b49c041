"""The discovery of structural form: whether objects are best arranged as a tree, a ring, a chain or another form.

The model assumes that a form F was chosen, all forms being equally likely, then a graph S of that form over clusters
of the objects, and then the data D given that graph:

    P(S, F | D) ∝ P(D | S) P(S | F),  where P(S | F) ∝ θ (1 − θ)ᵏ for a graph of k clusters.

Features and similarities vary smoothly over the graph, and a relation holds mostly between linked clusters. The source
is Kemp & Tenenbaum (2008), PNAS 105, 10687-10692.

The forms and their priors are in `structural_forms.py`, and the likelihoods in `feature_likelihood.py` and
`relation_likelihood.py`. The greedy search is in `discovery.py`, with its moves in `search_moves.py`. The views are
in `views/forms.py`.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from cogsim.data.domains import arguments
from cogsim.data.table import Table
from cogsim.engine.protocol import Handover, Inputs, Model, ModelView, Need, Scene, SetupLike
from cogsim.errors import InputError
from cogsim.models.forms.discovery import DiscoveryState, FormDiscovery
from cogsim.models.forms.params import FormParams, forms_named, kind_of_data
from cogsim.models.forms.structural_forms import FORMS as EACH_FORM
from cogsim.models.forms.views import forms

FAMILY = "Discovering structure"


def needs_form(name: str) -> Need:
    """Return the condition for offering a view of one form's best graph: the search must include that form."""
    return Need(f"'{name}' among the forms", lambda setup: name in forms_named(setup.params.forms))


def to_induction(
    setup: SetupLike, scene: Scene[FormDiscovery, DiscoveryState], views: Sequence[str]
) -> tuple[Table, Inputs, Mapping[str, Any]]:
    """Return the stimuli, inputs and parameters that start property induction over a graph that the search has found.

    The graph is that of the first form named in `views`, the views on screen, or else that of the best form.
    """
    algorithm = scene.algorithm
    ranked = algorithm.ranked_scores(scene.state)
    if not ranked:
        raise InputError("There is no graph yet. Play the search first.")
    name = next(name for name in (*views, *ranked) if name in ranked)
    fit = scene.state.fits[name]
    inputs = {"graph": algorithm.as_named_graph(name, fit).as_table()}
    if algorithm.kind == "similarities":
        inputs["similarities"] = algorithm.data
    sigma = min(max(fit.sigma, 1e-3), 1e3)  # the range that induction's parameter allows
    return arguments.blank(), inputs, {"sigma": float(f"{sigma:.4g}")}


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
    build=FormDiscovery,
    views=(
        ModelView("graph", "Graph", forms.current_graph),
        ModelView("ranking", "Forms ranked", forms.ranking),
        ModelView("data", "The data, in its order", forms.sorted_data),
        *(
            ModelView(name, f"The best {name}", partial(forms.best_of_form, name), needs_form(name))
            for name in EACH_FORM
        ),
    ),
    inputs={"graph": "a list of edges to score, in place of the search"},
    handover=Handover(
        "Reason over this graph",
        "Take the best graph to Property induction or, if a pane shows one form's best, that.",
        "induction",
        to_induction,
        Need("features or similarities", lambda setup: kind_of_data(setup.params, setup.data) != "relations"),
    ),
)

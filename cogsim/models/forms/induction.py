"""Property induction."""

from typing import Any

from cogsim.data.domains import arguments, graphs, similarities
from cogsim.engine.protocol import Model, Need, View
from cogsim.errors import InputError
from cogsim.models.forms.forms import FAMILY
from cogsim.models.forms.induction_posterior import Induction
from cogsim.models.forms.params import InductionParams
from cogsim.models.forms.views import induction


def is_rated(setup: Any) -> bool:
    try:
        return any(each.rating is not None for each in arguments.arguments_in(setup.data))
    except InputError:
        return False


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
        View("spread", "The property's spread", induction.spread),
        View("people", "Beside people", induction.people, Need("people's strengths", is_rated)),
        View("strengths", "Strengths", induction.strengths),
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

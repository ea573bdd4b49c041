"""Property induction: how likely one thing is to have a property, given that certain others have it or lack it.

The model assumes that a property spread over a known graph, either by smooth diffusion, as over a taxonomy or a map,
or by transmission along arrows, as in a food web. That process gives a prior over which things have the property, and
the strength of an argument is

    P(conclusion | premises) = P(conclusion and premises) / P(premises).

The source is Kemp & Tenenbaum (2009), Psychological Review 116, 20-58. The two priors are in `property_priors.py`, the
judging of arguments is in `induction_posterior.py`, and the views are in `views/induction.py`.
"""

from cogsim.data.domains import arguments, graphs, similarities
from cogsim.engine.protocol import Model, ModelView, Need, SetupLike
from cogsim.errors import InputError
from cogsim.models.forms.forms import FAMILY
from cogsim.models.forms.induction_posterior import PropertyInduction
from cogsim.models.forms.params import InductionParams
from cogsim.models.forms.views import induction


def is_rated(setup: SetupLike) -> bool:
    """Return whether any of the arguments in the stimuli has a strength that people gave it."""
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
    build=PropertyInduction,
    views=(
        ModelView("spread", "The property's spread", induction.spread),
        ModelView("people", "Beside people", induction.against_people, Need("people's strengths", is_rated)),
        ModelView("strengths", "Strengths", induction.strengths),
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

"""The gallery of replications of published results. Each declares some runs of the ordinary models, and checks them."""

from cogsim.errors import unknown_name_error
from cogsim.studies.replications import (
    categories,
    choice,
    concepts,
    conditioning,
    functions,
    learning,
    limits,
    parts,
    priors,
    shepard,
    structure,
    time_in_conditioning,
)
from cogsim.studies.replications.replication import Replication

GALLERY: dict[str, Replication] = {
    each.name: each
    for each in (
        categories.ANDERSON,
        categories.SANBORN,
        categories.MEDIN_SCHAFFER,
        categories.FIVE_FOUR,
        learning.ORDER,
        shepard.SHEPARD,
        learning.SMITH_MINDA,
        learning.DOTS,
        limits.LIMITS,
        priors.NOVEL_CATEGORIES,
        concepts.RECTANGLES,
        concepts.NUMBER_GAME,
        conditioning.RENEWAL,
        conditioning.PRECONDITIONING,
        conditioning.EFFECTS,
        time_in_conditioning.REMINDER,
        time_in_conditioning.GRADUAL_EXTINCTION,
        parts.WHOLES_AND_PARTS,
        parts.TWO_BARS,
        choice.CELEBRITIES,
        functions.EXTRAPOLATION,
        structure.FORMS,
        structure.INDUCTION,
        structure.LEARNING_TO_LEARN,
    )
}


def find(name: str) -> Replication:
    if name not in GALLERY:
        raise unknown_name_error("replication", name, GALLERY)
    return GALLERY[name]

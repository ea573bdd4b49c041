"""The prototype model."""

from dataclasses import replace

from cogsim.models.clusters.exemplar import EXEMPLAR
from cogsim.models.clusters.similarity import Prototypes

PROTOTYPE = replace(
    EXEMPLAR,
    name="prototype",
    title="Prototypes",
    about="Classifies by similarity to each category's average member.",
    assumes="A category's chance was in proportion to the similarity to its mean member, to the power γ.",
    citation="Reed (1972), Cognitive Psychology 3, 382-407; Nosofsky (1987)",
    build=Prototypes,
)

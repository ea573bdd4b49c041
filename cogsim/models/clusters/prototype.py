"""The prototype model of categorisation.

The model assumes that a learner remembers each category A only by its prototype m, which is the mean of its members so
far, and classifies a new item x by its similarity to each prototype:

    s(x, m) = exp(−Σⱼ cⱼ |xⱼ − mⱼ|)
    P(A | x) ∝ s(x, the prototype of A)^γ

cⱼ is the sensitivity to column j, and γ is the determinism. The distance may be Euclidean instead, and may be squared.

Sources: Reed (1972); Nosofsky (1987). The equations are computed in compiled/learners/similarity.py, which
`Prototypes` in similarity.py calls. The views are those of the exemplar model, in
views/similarities.py and views/categories.py.
"""

from dataclasses import replace

from cogsim.models.clusters.exemplar import EXEMPLAR
from cogsim.models.clusters.similarity import PrototypeParams, Prototypes

PROTOTYPE = replace(
    EXEMPLAR,
    name="prototype",
    title="Prototypes",
    about="Classifies by similarity to each category's average member.",
    assumes="A category's chance was in proportion to the similarity to its mean member, to the power γ.",
    citation="Reed (1972), Cognitive Psychology 3, 382-407; Nosofsky (1987)",
    params=PrototypeParams,
    build=Prototypes,
)

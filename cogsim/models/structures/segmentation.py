"""Word segmentation."""

from typing import Any

from cogsim.data.io.formats.running_text import text_column
from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.structures import params
from cogsim.models.structures.family import FAMILY
from cogsim.models.structures.segmentation_sampler import Segmentation
from cogsim.models.structures.views import segmentation


def is_spaced(setup: Any) -> bool:
    return any(" " in text for text in text_column(setup.data) or ())


SEGMENTATION = Model(
    name="segmentation",
    title="Word segmentation",
    family=FAMILY,
    about="Finds the words in utterances that have lost their spaces.",
    assumes="Words came from a Dirichlet process or, for order 2, from one for each preceding word with a shared base. "
    "A new word had a geometric length and uniform symbols.",
    citation="Goldwater, Griffiths & Johnson (2009), Cognition 112, 21-54",
    stimuli="utterances",
    params=params.SegmentationParams,
    build=Segmentation,
    views=(
        ModelView("text", "Boundaries", segmentation.text),
        ModelView("lexicon", "Lexicon", segmentation.lexicon),
        ModelView("scores", "Scores", segmentation.scores, Need("spaces between the true words", is_spaced)),
        ModelView("boundaries", "Chance of a boundary", segmentation.posterior),
    ),
    compiled_with="segmentation",
)

"""Word segmentation: finding the words in utterances that have no spaces.

The unigram model (order 1) assumes that words are drawn independently from a Dirichlet process, which favours reusing a
few short words. After n tokens, of which n_w were the word w, which has L symbols from an alphabet of S,

    P(w) = (n_w + α P₀(w)) / (n + α),   P₀(w) = p# (1 − p#)^(L − 1) / S^L

where p# is the probability that a new word stops after each symbol. After each word the utterance ends, with a
probability that has a Beta(ρ/2, ρ/2) prior. The bigram model (order 2) is a hierarchical Dirichlet process: every word
has its own process (α₁) over the words that follow it, and all of those share one base process (α).

Source: Goldwater, Griffiths & Johnson (2009). segmentation_sampler.py sets up the Markov chain, whose moves are in
compiled/samplers/segmentation.py. The views are in views/segmentation.py.
"""

from cogsim.data.io.formats.running_text import text_column
from cogsim.engine.protocol import Model, ModelView, Need, SetupLike
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.structures import params
from cogsim.models.structures.family import FAMILY
from cogsim.models.structures.segmentation_sampler import SegmentationSampler
from cogsim.models.structures.views import segmentation


def has_spaces(setup: SetupLike) -> bool:
    """True if the text has any spaces, which mark the true words that a segmentation is scored against."""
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
    build=SegmentationSampler,
    views=(
        ModelView("text", "Boundaries", segmentation.sampled_boundaries),
        ModelView("lexicon", "Lexicon", segmentation.lexicon),
        ModelView("scores", "Scores", segmentation.scores, Need("spaces between the true words", has_spaces)),
        ModelView("boundaries", "Chance of a boundary", segmentation.boundary_probabilities),
        *MARKOV_CHAIN_VIEWS,
    ),
)

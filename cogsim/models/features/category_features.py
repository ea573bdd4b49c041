"""A model that learns categories and features together, and so finds which features tell the categories apart.

A Chinese restaurant process with concentration γ puts the objects into categories. Each feature k has an overall rate
πₖ, as in the Indian buffet process, and each category g has its own rate, which lies around that one:

    rate(g, k) ~ Beta(c πₖ, c (1 − πₖ)),   P(an object in category g owns feature k) = rate(g, k)

The rates are summed out. As c grows, this becomes the model of features.py, whose likelihoods it uses. Each category
also has its own distribution over labels, with a symmetric Dirichlet(β) prior.

It is a construction after Austerweil & Griffiths (2013), from the hierarchical beta process of Thibaux & Jordan (2007).

The prior is in compiled/priors/feature_priors.py, where `reassign_group` is the Gibbs step for an object's category.
categories.py sets up the sampler and computes its results, and views/labels.py draws the categories.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.features.categories import CategoryFeatures
from cogsim.models.features.family import BEST, COUNT, IMAGES, LABELS, OWNERSHIP, RECONSTRUCTION, feature_model
from cogsim.models.features.params import CategoryParams
from cogsim.models.features.views import labels

CATEGORY_FEATURES = feature_model(
    name="category-features",
    title="Category features",
    about="Finds categories and features together, and so which features tell the categories apart.",
    assumes="Categories had a Chinese restaurant process prior, and each one's rates of owning features a "
    "hierarchical beta process prior.",
    citation="After Austerweil & Griffiths (2013), Psychological Review 120, 817-851; Thibaux & Jordan (2007)",
    stimuli="labelled images",
    params=CategoryParams,
    build=CategoryFeatures,
    views=(
        ModelView("members", "Objects by category", labels.objects_by_category),
        IMAGES,
        ModelView("profiles", "What tells them apart", labels.category_profiles),
        LABELS,
        OWNERSHIP,
        RECONSTRUCTION,
        COUNT,
        BEST,
        *MARKOV_CHAIN_VIEWS,
    ),
)

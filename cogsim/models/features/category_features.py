"""Features of categories."""

from cogsim.engine.protocol import ModelView
from cogsim.models.features.categories import CategoryFeatures
from cogsim.models.features.family import BEST, COUNT, IMAGES, LABELS, OWNERSHIP, REBUILT, of_features
from cogsim.models.features.params import CategoryParams
from cogsim.models.features.views import labels

CATEGORY_FEATURES = of_features(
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
        ModelView("members", "Objects by category", labels.members),
        IMAGES,
        ModelView("profiles", "What tells them apart", labels.profile),
        LABELS,
        OWNERSHIP,
        REBUILT,
        COUNT,
        BEST,
    ),
)

"""The category hierarchy, in which a new category borrows from others in its superclass.

The model assumes that an object is a bag of parts, and that each part comes from a topic, which is a distribution over
parts with a Dirichlet(η) prior. A Chinese restaurant process, CRP(α), groups the categories into superclasses. Weights
G on the topics are handed down a tree of Dirichlet processes, each of which is centred on the one above:

    G_root ~ DP(γ, the prior over topics),   G_superclass ~ DP(α₃, G_root),
    G_category ~ DP(α₂, G_superclass),       G_object ~ DP(α₁, G_category)

In the flat model (tree=false) there are no superclasses, and each category is centred on the root.

Source: Salakhutdinov, Tenenbaum & Torralba (2012), without their deep Boltzmann machine, so the parts are fixed.
objects.py turns the stimuli into bags of parts. sampler.py sets up the Markov chain, whose moves are in
compiled/samplers/category_hierarchy.py. recognition.py classifies test objects, and views.py draws the figures.
"""

import numpy as np

from cogsim.data.domains.patches import holds_images
from cogsim.data.table import Table
from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.hierarchy import views
from cogsim.models.hierarchy.params import HierarchyParams
from cogsim.models.hierarchy.sampler import CategoryHierarchySampler


def has_unlabelled_rows(data: Table) -> bool:
    """True if the table has a label column in which some row is blank. Such rows serve as test rows."""
    return data.label is not None and bool(np.isnan(data.values[:, data.label]).any())


NEEDS_TEST_ROWS = Need(
    "test rows", lambda setup: "test" in setup.inputs or has_unlabelled_rows(setup.data.with_inferred_label())
)
NEEDS_LABELLED_TEST_ROWS = Need("test rows with labels", lambda setup: "test" in setup.inputs)
NEEDS_SUPERCLASSES = Need("tree=true", lambda setup: setup.params.tree)
CATEGORY_HIERARCHY = Model(
    name="category-hierarchy",
    title="Category hierarchy",
    family="Discovering structure",
    about="Groups categories into superclasses, so that a new one can be learnt from a single example.",
    assumes="An object was a bag of parts. Its topics followed a hierarchical Dirichlet process through its category "
    "and any superclass, which came from a Chinese restaurant process. A topic had a Dirichlet(η) prior over parts.",
    citation="Salakhutdinov, Tenenbaum & Torralba (2012), Advances in Neural Information Processing Systems 24",
    stimuli="objects",
    params=HierarchyParams,
    build=CategoryHierarchySampler,
    views=(
        ModelView("tree", "Categories in their tree", views.tree),
        ModelView("topics", "Topics", views.topics),
        ModelView("together", "Sharing a superclass", views.superclass_coassignment, NEEDS_SUPERCLASSES),
        ModelView("accuracy", "Accuracy", views.accuracy, NEEDS_LABELLED_TEST_ROWS),
        ModelView("predictions", "Test rows", views.predictions, NEEDS_TEST_ROWS),
        ModelView("count", "Number of superclasses", views.number_of_superclasses, NEEDS_SUPERCLASSES),
        *MARKOV_CHAIN_VIEWS,
    ),
    inputs={"test": "objects to predict the category of; with their labels, the accuracy is found"},
    other_stimuli={"labelled images": holds_images},
)

"""The category hierarchy."""

import numpy as np

from cogsim.data.domains.patches import holds_images
from cogsim.data.table import Table
from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.hierarchy import views
from cogsim.models.hierarchy.params import HierarchyParams
from cogsim.models.hierarchy.sampler import CategoryHierarchy


def lacks_a_label(data: Table) -> bool:
    return data.label is not None and bool(np.isnan(data.values[:, data.label]).any())


TESTED = Need("test rows", lambda setup: "test" in setup.inputs or lacks_a_label(setup.data.with_inferred_label()))
MARKED = Need("test rows with labels", lambda setup: "test" in setup.inputs)
BRANCHED = Need("tree=true", lambda setup: setup.params.tree)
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
    build=CategoryHierarchy,
    views=(
        ModelView("tree", "Categories in their tree", views.tree),
        ModelView("topics", "Topics", views.topics),
        ModelView("together", "Sharing a superclass", views.together, BRANCHED),
        ModelView("accuracy", "Accuracy", views.accuracy, MARKED),
        ModelView("predictions", "Test rows", views.predictions, TESTED),
        ModelView("count", "Number of superclasses", views.count, BRANCHED),
    ),
    inputs={"test": "objects to predict the category of; with their labels, the accuracy is found"},
    compiled_with="category-hierarchy",
    other_stimuli={"labelled images": holds_images},
)

"""The figures, optional inputs and default settings that the models of latent features share."""

from functools import partial

from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.base.labelling import find_label_column
from cogsim.models.features.views import galleries, labels, ownership

NEEDS_TEST_ROWS = Need(
    "test rows, and a likelihood other than occlusion",
    lambda setup: "test" in setup.inputs and setup.params.likelihood != "occlusion",
)
NEEDS_LABEL = Need("a label column", lambda setup: find_label_column(setup.data) is not None)
IMAGES = ModelView("images", "Feature images", galleries.images)
TEST = ModelView("test", "Test rows", ownership.probabilities_of_test_rows, NEEDS_TEST_ROWS)
RECONSTRUCTION = ModelView("reconstruction", "Reconstructions", galleries.reconstruction)
OWNERSHIP = ModelView("ownership", "Ownership", ownership.ownership)
COUNT = ModelView("count", "Number of features", ownership.count)
BEST = ModelView("best", "Best feature images", galleries.best_images)
LABELS = ModelView("labels", "Predicted labels", labels.predicted_labels, NEEDS_LABEL)
TEST_INPUT = {"test": "new images or rows, whose probability is found"}
# The parameters for images that the user draws. Their parts may be of any size, so φ is learnt. A chain may mistake
# whole drawings for features, and it takes many recombining moves to split those up.
CANVAS_PARAMS = {"likelihood": "noisy-or", "phi": "learn", "split_merge": 60}
feature_model = partial(Model, family="Features", canvas_params=CANVAS_PARAMS)

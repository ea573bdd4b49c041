"""What the declarations of the models of latent features share."""

from functools import partial

from cogsim.engine.protocol import Model, Need, View
from cogsim.models.base.labelling import label_in
from cogsim.models.features.views import galleries, labels, ownership

TESTED = Need(
    "test rows, and a likelihood other than occlusion",
    lambda setup: "test" in setup.inputs and setup.params.likelihood != "occlusion",
)
LABELLED = Need("a label column", lambda setup: label_in(setup.data) is not None)
IMAGES = View("images", "Feature images", galleries.images)
TEST = View("test", "Test rows", ownership.novelty, TESTED)
REBUILT = View("reconstruction", "Reconstructions", galleries.reconstruction)
OWNERSHIP = View("ownership", "Ownership", ownership.ownership)
COUNT = View("count", "Number of features", ownership.count)
BEST = View("best", "Best feature images", galleries.best)
LABELS = View("labels", "Predicted labels", labels.labels, LABELLED)
TEST_ROWS = {"test": "new images or rows, whose probability is found"}
# Drawn parts may be of any size, and a chain that takes whole drawings for features leaves them by recombining.
DRAWING = {"likelihood": "noisy-or", "phi": "learn", "split_merge": 60}
of_features = partial(Model, family="Features", drawing=DRAWING, kernels_of="features")

"""What the declarations of this family share."""

from cogsim.engine.protocol import ModelView
from cogsim.models.clusters.views import partitions as cluster_views

FAMILY = "Structures"
COASSIGNMENT = ModelView("coassignment", "Co-assignment", cluster_views.coassignment)

"""What the declarations of this family share."""

from cogsim.engine.protocol import View
from cogsim.models.clusters.views import partitions as cluster_views

FAMILY = "Structures"
COASSIGNMENT = View("coassignment", "Co-assignment", cluster_views.coassignment)

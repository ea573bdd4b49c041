"""The heading that the structure models are listed under, and the co-assignment view that several of them offer."""

from cogsim.engine.protocol import ModelView
from cogsim.models.clusters.views import partitions as cluster_views

FAMILY = "Structures"
COASSIGNMENT = ModelView("coassignment", "Co-assignment", cluster_views.coassignment)

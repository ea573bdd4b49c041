"""Every world for Geweke's test, by name."""

from tests.models.reference import feature_worlds, partition_worlds

WORLDS = partition_worlds.WORLDS | feature_worlds.WORLDS

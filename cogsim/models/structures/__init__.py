"""Models that are composed of restaurants: relations, cross-cutting categories, hierarchies and words."""

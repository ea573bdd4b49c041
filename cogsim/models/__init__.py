"""The registry. A new model is one module, a line here, an example and a notes page."""

from cogsim.engine.protocol import Model
from cogsim.errors import unknown
from cogsim.models.clusters.mixture import MIXTURE
from cogsim.models.features.features import FEATURES
from cogsim.models.functions.gp import GP

REGISTRY: dict[str, Model] = {model.name: model for model in (MIXTURE, FEATURES, GP)}


def find(name: str) -> Model:
    if name not in REGISTRY:
        raise unknown("model", name, REGISTRY)
    return REGISTRY[name]

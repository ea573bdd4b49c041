"""Type aliases for what this folder's plotting functions are given: a scene, which is a run at one moment."""

from typing import Any, cast

from cogsim.engine.protocol import Algorithm, Scene
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.sequential import SequentialMixture

AnyMixture = GibbsMixture | ExactMixture | SequentialMixture
MixtureScene = Scene[AnyMixture, Any]  # each of the mixture's algorithms has its own type of state


def as_algorithm_scene(scene: Scene[object, object]) -> Scene[Algorithm[Any], object]:
    """Return `scene`, the run being plotted, unchanged, telling the type checker that its algorithm is an `Algorithm`.

    That is always so, but a plot that several models share types its algorithm by a protocol, which cannot say so.
    """
    return cast(Scene[Algorithm[Any], object], scene)

"""All the code that numba compiles: the arithmetic of priors, likelihoods and samplers."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled import learners, likelihoods, moves, partition_loss, priors, response_rules, runtime, samplers  # noqa: F401
else:
    __getattr__ = importing_on_first_use(__name__)

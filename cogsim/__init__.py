"""A workbench for Bayesian models of cognition.

The public interface is what this module and `cogsim.plugin` export. Everything else is private.
"""

from cogsim.api import compare, compose, load, replication, start, study
from cogsim.data.reading import read
from cogsim.engine.convergence import ConvergenceWarning
from cogsim.errors import InputError

__all__ = ["ConvergenceWarning", "InputError", "compare", "compose", "load", "read", "replication", "start", "study"]

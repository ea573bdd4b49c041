"""A workbench for Bayesian models of cognition.

The public interface is what this module and `cogsim.plugin` export. Everything else is private.
"""

from cogsim.api import load, start, study
from cogsim.data.reading import read
from cogsim.errors import InputError

__all__ = ["InputError", "load", "read", "start", "study"]

"""A workbench for Bayesian models of cognition. Whatever neither this nor `cogsim.plugin` exports is private."""

from cogsim.api import load, start, study
from cogsim.data.reading import read
from cogsim.errors import InputError

__all__ = ["InputError", "load", "read", "start", "study"]

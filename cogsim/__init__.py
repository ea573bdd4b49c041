"""A workbench for Bayesian models of cognition. Whatever is not exported here is private."""

from cogsim.api import load, start, study
from cogsim.data.reading import read
from cogsim.errors import InputError

__all__ = ["InputError", "load", "read", "start", "study"]

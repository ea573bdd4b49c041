from importlib import import_module
from pkgutil import walk_packages

from cogsim import compiled


def compiled_modules():
    return [import_module(each.name) for each in walk_packages(compiled.__path__, "cogsim.compiled.")]

"""The registry of models: those that come with cogsim, and any that other installed packages offer."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points

from cogsim.engine.examples import examples, notes_page
from cogsim.engine.protocol import Model

ENTRY_POINT_GROUP = "cogsim.models"


class Registry(Mapping[str, Model]):
    """A mapping from names to models.

    Other packages import cogsim themselves, so their models are loaded only when all the models are listed, or when a
    name is not among the built-in ones.
    """

    def __init__(self, models: Iterable[Model]) -> None:
        self.built_in = {model.name: model for model in models}

    @cached_property
    def _all_models(self) -> dict[str, Model]:
        """The built-in models and those of other packages. A model that fails to load is left out with a warning."""
        found = dict(self.built_in)
        for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
            try:
                model = checked_plugin_model(point.load(), found)
            except Exception as error:  # a fault in another package must not stop cogsim
                warnings.warn(f"The model '{point.name}' ({point.value}) was left out: {error}", stacklevel=1)
            else:
                found[model.name] = model
        return found

    def __getitem__(self, name: str) -> Model:
        return self.built_in.get(name) or self._all_models[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all_models)

    def __len__(self) -> int:
        return len(self._all_models)


def checked_plugin_model(model: object, registered: Mapping[str, Model]) -> Model:
    """Return what another package offered if it is a usable model with a new name, and raise an error otherwise."""
    if not isinstance(model, Model):
        raise TypeError("it was not made by cogsim.plugin.declare.")
    if model.name in registered:
        raise ValueError(f"there is already a model called '{model.name}'.")
    if not (examples(model) and notes_page(model) and model.views):
        raise ValueError("it needs an example, a notes page and a view.")
    first_example = next(iter(examples(model).values()))
    first_example.setup().algorithm()  # raises if the model refuses its own example
    return model

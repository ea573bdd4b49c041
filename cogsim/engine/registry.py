"""The models by name: those that come with cogsim, then any that other packages offer."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points

from cogsim.engine.examples import examples, notes_page
from cogsim.engine.protocol import Model

GROUP = "cogsim.models"


class Registry(Mapping[str, Model]):
    """Other packages import cogsim, so they are loaded only once one of their models might be wanted."""

    def __init__(self, own: Iterable[Model]) -> None:
        self.own = {model.name: model for model in own}

    @cached_property
    def _everything(self) -> dict[str, Model]:
        found = dict(self.own)
        for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
            try:
                model = checked(point.load(), found)
            except Exception as error:  # another package's fault must not take cogsim with it
                warnings.warn(f"The model '{point.name}' ({point.value}) was left out: {error}", stacklevel=1)
            else:
                found[model.name] = model
        return found

    def __getitem__(self, name: str) -> Model:
        return self.own.get(name) or self._everything[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._everything)

    def __len__(self) -> int:
        return len(self._everything)


def checked(model: object, taken: Mapping[str, Model]) -> Model:
    if not isinstance(model, Model):
        raise TypeError("it was not made by cogsim.plugin.declare.")
    if model.name in taken:
        raise ValueError(f"there is already a model called '{model.name}'.")
    if not (examples(model) and notes_page(model) and model.views):
        raise ValueError("it needs an example, a notes page and a view.")
    next(iter(examples(model).values())).setup().algorithm()
    return model

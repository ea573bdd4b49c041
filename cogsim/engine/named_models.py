"""A composition: a model's parts and parameters as the user has chosen them, kept under a name."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from cogsim.engine.params import Params
from cogsim.engine.setup import Setup
from cogsim.errors import InputError

MAX_NAME_LENGTH = 60


class NamedModel(NamedTuple):
    """A name, and each parameter that is not at its default. It is plain data, so a panel can be shown across some."""

    name: str
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, name: str, params: Params) -> Self:
        """Return these parameters under this name. Raises InputError if the name could not be typed in a list."""
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME_LENGTH or set(name) & set(",;()[]"):
            raise InputError(f"Give it a name of up to {MAX_NAME_LENGTH} letters, with no comma, semicolon or bracket.")
        return cls(name, tuple(params.differences(type(params)()).items()))

    def changes_from(self, params: Params) -> dict[str, Any]:
        """Return the values that must change to make these parameters this composition's."""
        return params.parse(dict(self.settings)).differences(params)

    def applied_to(self, setup: Setup) -> Setup:
        return setup.changed(self.changes_from(setup.params))


def to_json(compositions: Sequence[NamedModel]) -> dict[str, dict[str, Any]]:
    return {each.name: dict(each.settings) for each in compositions}


def from_json(saved: Mapping[str, Mapping[str, Any]], params: type[Params]) -> tuple[NamedModel, ...]:
    """Read one model's compositions, checking each against the model's class of parameters."""
    return tuple(NamedModel.of(name, params.parse(settings)) for name, settings in saved.items())

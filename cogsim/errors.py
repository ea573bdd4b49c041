"""The one error that users are meant to see, and help with wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Declared = TypeVar("Declared", bound=BaseModel)


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the way out."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter  # lets the window put the sentence beside its cause


class Question(InputError):
    """The data can be taken in more than one way, and only the user knows which is meant."""

    def __init__(self, message: str, parameter: str | None = None, answers: Sequence[str] = ()) -> None:
        super().__init__(message, parameter)
        self.answers = answers  # those that cogsim can offer, such as values of the parameter


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a misspelt name, offering the nearest one."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    if nearest:
        way_out = f"Did you mean '{nearest[0]}'?"
    elif names:
        way_out = f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"
    else:
        way_out = "There are none to choose from."
    return InputError(f"There is no {kind} called '{name}'. {way_out}")


def validated(kind: type[Declared], fields: Any, subject: str) -> Declared:
    """A nested declaration, with its first fault put in the file's own terms."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: each["type"] == "extra_forbidden")
        where = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
        if fault["type"] == "extra_forbidden":
            schema = kind.model_json_schema()
            parts = [schema, *schema.get("$defs", {}).values()]
            known = dict.fromkeys(name for part in parts for name in part.get("properties", ()))
            slip = unknown("key", str(fault["loc"][-1]), (name for name in known if name != fault["loc"][-1]))
            raise InputError(f"In {subject}, at {where}: {slip}") from None
        said = fault["msg"].removeprefix("Value error, ").replace("Field required", "it is missing")
        raise InputError(
            f"In {subject}{f', at {where}' * bool(where)}: {said[0].lower()}{said[1:].rstrip('.')}."
        ) from None


def listed(names: Sequence[str], most: int = 12) -> str:
    quoted = [f"'{name}'" for name in names[:most]] + [f"{len(names) - most} more"] * (len(names) > most)
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

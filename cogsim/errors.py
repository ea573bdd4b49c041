"""`InputError`, the error that users are meant to see, and functions that help to word its messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

PydanticModel = TypeVar("PydanticModel", bound=BaseModel)


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and says how to put it right."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter  # the parameter at fault, so that the window can show the message beside it


class Question(InputError):
    """An error raised when the data can be interpreted in several ways, and only the user knows which is meant."""

    def __init__(self, message: str, parameter: str | None = None, answers: Sequence[str] = ()) -> None:
        super().__init__(message, parameter)
        self.answers = answers  # the answers that cogsim can offer, such as values of the parameter


def unknown_name_error(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return an error saying that no `kind` of thing is called `name`, and suggesting the closest known name."""
    names = list(known)
    nearest = get_close_matches(str(name), names, n=1)
    if nearest:
        advice = f"Did you mean '{nearest[0]}'?"
    elif names:
        advice = f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"
    else:
        advice = "There are none to choose from."
    return InputError(f"There is no {kind} called '{name}'. {advice}")


def validated(kind: type[PydanticModel], fields: Any, subject: str) -> PydanticModel:
    """Build the pydantic model `kind` from nested `fields`, such as the contents of a study's TOML file.

    If they are invalid, an InputError describes one fault, by the keys that lead to it. An unknown key is reported
    before any other fault. `subject` is what the message calls the file.
    """
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: each["type"] == "extra_forbidden")
        schema = kind.model_json_schema()
        # Where a value may be of several types, pydantic puts the name of the type among the keys.
        where = ".".join(key for key in map(str, fault["loc"]) if "[" not in key and key not in schema.get("$defs", ()))
        if fault["type"] == "extra_forbidden":
            parts = [schema, *schema.get("$defs", {}).values()]
            known = dict.fromkeys(name for part in parts for name in part.get("properties", ()))
            unknown_key = unknown_name_error(
                "key", str(fault["loc"][-1]), (name for name in known if name != fault["loc"][-1])
            )
            raise InputError(f"In {subject}, at {where}: {unknown_key}") from None
        message = fault["msg"].removeprefix("Value error, ").replace("Field required", "it is missing")
        location = f"{subject}, at {where}" if where else subject
        raise InputError(f"In {location}: {message[0].lower()}{message[1:].rstrip('.')}.") from None


def quoted_list(names: Sequence[str], limit: int = 12) -> str:
    """Quote and join names for a message, as in "'a', 'b' and 'c'". Those beyond `limit` are only counted."""
    quoted = [f"'{name}'" for name in names[:limit]]
    if len(names) > limit:
        quoted.append(f"{len(names) - limit} more")
    if len(quoted) < 2:
        return "".join(quoted)
    return f"{', '.join(quoted[:-1])} and {quoted[-1]}"


def plural(count: int, noun: str) -> str:
    """Return the count with its noun, as in "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

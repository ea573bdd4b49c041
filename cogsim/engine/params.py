"""A model's parameters. One declaration gives validation, `--set`, the form and the reference."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cogsim.errors import InputError, unknown


def _listed(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) and value.lstrip().startswith("[") else value


Learn = Literal["learn"]
Auto = Literal["auto"]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=1e-12, le=1e9)]  # a count of imagined observations; lgamma fails beyond these
Scale = Annotated[float, Field(ge=1e-3, le=1e3)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Numbers = Annotated[tuple[float, ...], BeforeValidator(_listed)]
PositiveNumbers = Annotated[tuple[Positive, ...], BeforeValidator(_listed)]
# What a parameter does: choose the algorithm, repeat the rows in blocks, or give the seed of their random order.
Purpose = Literal["chooses algorithm", "counts blocks", "seeds order"]

BOUNDS = {"exclusiveMinimum": "above", "minimum": "at least", "exclusiveMaximum": "below", "maximum": "at most"}


@dataclass(frozen=True)
class Control:
    """What a parameter's type does not say."""

    label: str
    help: str
    symbol: str = ""
    slider: tuple[float, float] | Literal["around"] | None = None  # "around" its value: it has the data's units
    log: bool = True
    live: bool = True  # changing it keeps the state; otherwise the run restarts
    sampled_under: bool = True  # if not, the draws so far still count after a change
    when: Callable[[Any, Any], bool] = lambda params, data: True  # whether it has any effect
    aside: Callable[[float], str] | None = None  # the same value in other terms
    suggestions: tuple[str, ...] = ()
    purpose: Purpose | None = None  # for studies and the window, which know no parameter by its name

    def __post_init__(self) -> None:
        if isinstance(self.slider, tuple) and self.slider[0] <= 0:  # there is no log of such a range
            object.__setattr__(self, "log", False)


@dataclass(frozen=True)
class Spec:
    name: str
    default: Any
    control: Control
    kind: Literal["number", "integer", "choice", "text"]
    words: tuple[str, ...]  # the choices, or what a number may be replaced by
    expected: str  # completes "it must be ..."
    bounds: tuple[float, float]  # those that a number may reach


class Params(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)  # a quicker start

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return _specs(cls)

    @classmethod
    def spec_for(cls, purpose: Purpose) -> Spec | None:
        """The parameter that has this purpose, if the model has one."""
        return next((spec for spec in cls.specs().values() if spec.control.purpose == purpose), None)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Values may be text, as typed."""
        specs = cls.specs()
        for name in values.keys() - specs.keys():
            raise unknown("parameter", name, specs)
        plain = {name: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for name, v in values.items()}
        for name in [name for name, value in plain.items() if isinstance(value, bool)]:
            if "true" not in specs[name].words:  # or it would pass for 0 or 1
                plain[name] = str(plain[name])
        try:
            return cls(**plain)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
                raise InputError(str(cause), name) from None
            raise InputError(f"{name} must be {specs[name].expected}, not '{values[name]}'.", name) from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return self.parse(dict(self) | dict(changes))

    def differences(self, earlier: "Params") -> dict[str, Any]:
        return {name: value for name, value in self if value != getattr(earlier, name)}


@cache
def _specs(params: type[Params]) -> dict[str, Spec]:
    specs = {}
    for name, schema in params.model_json_schema()["properties"].items():
        forms = schema.get("anyOf", [schema])
        words = tuple(word for form in forms for word in words_of(form) if word)
        number = next((form for form in forms if form["type"] in ("number", "integer")), None)
        ways = [f"'{word}'" for word in words]
        if any(form["type"] == "array" for form in forms):
            ways.insert(0, "a list such as [1, 2.5] with one for each column")
        if number:
            bounds = " and ".join(f"{phrase} {number[key]:g}" for key, phrase in BOUNDS.items() if key in number)
            if "minimum" in number and "maximum" in number:
                bounds = f"from {number['minimum']:g} to {number['maximum']:,.0f}"
            ways.insert(0, f"a {'whole ' if number['type'] == 'integer' else ''}number {bounds}".strip())
        field = params.model_fields[name]
        control = next((item for item in field.metadata if isinstance(item, Control)), None)
        if control is None or field.is_required():
            raise TypeError(f"the parameter '{name}' needs a Control and a default.")
        kind: Any = number["type"] if number else "choice" if words else "text"
        ends = (number or {}).get("minimum", -np.inf), (number or {}).get("maximum", np.inf)
        specs[name] = Spec(name, field.default, control, kind, words, ", or ".join(ways) or "text", ends)
    return specs


def words_of(form: dict[str, Any]) -> list[Any]:
    return ["true", "false"] if form["type"] == "boolean" else form.get("enum", [form.get("const")])


def per_column(name: str, value: Any, count: int) -> np.ndarray:
    """A parameter that is one number for all columns, or a list with one for each."""
    if isinstance(value, tuple) and len(value) != count:
        raise InputError(f"{name} lists {len(value)} numbers, but it applies to {count} columns.", name)
    return np.broadcast_to(np.asarray(value, dtype=float), count).copy()


def compact(values: np.ndarray) -> float | tuple[float, ...]:
    """The inverse of `per_column`."""
    return float(values[0]) if (values == values[0]).all() else tuple(values.tolist())


def as_text(value: Any, digits: int = 4) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(as_text(part, digits) for part in value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return str(value)
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"  # 3000, not 3e+03

"""How a model declares its parameters.

A model subclasses `Params`, and gives each field a type, a default and a `Control`. Validation, the command line's
`--set`, the window's form and the reference pages are all derived from that one declaration.
"""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cogsim.data.table import Table
from cogsim.errors import InputError, unknown_name_error


def _parse_list(value: Any) -> Any:
    """Turn text such as '[1, 2.5]' into a list, and return any other value unchanged."""
    return json.loads(value) if isinstance(value, str) and value.lstrip().startswith("[") else value


Learn = Literal["learn"]  # the value of a parameter that is to be inferred from the data
Auto = Literal["auto"]  # the value of a parameter that the model is to set by a rule of its own
Estimate = Literal["estimate"]  # the value of a parameter that is fitted to the stimuli before the run, and then held
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=1e-12, le=1e9)]  # a prior's pseudo-count; lgamma fails beyond these bounds
Scale = Annotated[float, Field(ge=1e-3, le=1e3)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Numbers = Annotated[tuple[float, ...], BeforeValidator(_parse_list)]
PositiveNumbers = Annotated[tuple[Positive, ...], BeforeValidator(_parse_list)]
Weights = Annotated[tuple[Weight, ...], BeforeValidator(_parse_list)]
# What a parameter does: choose one of the model's parts, count particles, repeat the rows, or seed their random order.
Purpose = Literal[
    "chooses prior", "chooses likelihoods", "chooses algorithm", "counts particles", "counts blocks", "seeds order"
]

BOUND_PHRASES = {"exclusiveMinimum": "above", "minimum": "at least", "exclusiveMaximum": "below", "maximum": "at most"}


@dataclass(frozen=True)
class Control:
    """How a parameter is shown to the user, and what happens to a run when it is changed."""

    label: str
    help: str
    symbol: str = ""
    # The slider's range. "around" centres it on the present value, for a parameter that is in the data's units.
    slider: tuple[float, float] | Literal["around"] | None = None
    log: bool = True  # whether the slider is logarithmic
    live: bool = True  # whether a change keeps the run's state; otherwise the run restarts
    sampled_under: bool = True  # whether the draws depend on it; if not, those so far still count after a change
    # Says whether the parameter has any effect, given the model's parameters and the data.
    when: Callable[[Any, Table], bool] = lambda params, data: True
    # Restates a value in other terms, such as α as a coupling probability, given all the parameters.
    in_other_terms: Callable[[float, Any], str] | None = None
    suggestions: tuple[str, ...] = ()
    purpose: Purpose | None = None  # lets studies and the window find the parameter without knowing its name
    usually_fitted: bool = False  # whether it starts out free, within its slider's range, when responses are opened
    # For a parameter that is usually fitted only to some stimuli: its bounds given those, or None for other stimuli.
    usual_bounds: Callable[[Table], tuple[float, float] | None] = lambda data: None

    def __post_init__(self) -> None:
        if isinstance(self.slider, tuple) and self.slider[0] <= 0:  # a logarithmic slider cannot reach 0
            object.__setattr__(self, "log", False)


def runs_markov_chains(params: Any, data: Table) -> bool:
    """Whether the algorithm is Gibbs sampling, as it always is in a model of this kind that offers no other."""
    return bool(getattr(params, "algorithm", "gibbs") == "gibbs")


# The parameter `temperatures`, which every model has whose Markov chains can be heated.
Temperatures = Annotated[
    Annotated[int, Field(ge=1, le=64)] | Auto,
    Control(
        "temperatures",
        "Above 1, each chain exchanges states with hotter replicas of itself, which frees it when it is stuck. 1 turns "
        "that off. 'auto' is up to 8, and fewer where they are not needed or would take too long.",
        when=runs_markov_chains,
    ),
]


@dataclass(frozen=True)
class ParameterSpec:
    """What is known about one parameter, gathered from its type, its default and its `Control`."""

    name: str
    default: Any
    control: Control
    kind: Literal["number", "integer", "choice", "text"]
    words: tuple[str, ...]  # the choices, or the words such as 'auto' that may be given in place of a number
    expected: str  # describes the valid values, completing the sentence "It must be ..."
    bounds: tuple[float, float]  # a number's inclusive bounds; infinite where a bound is exclusive or absent
    takes_list: bool  # whether it may be a list with a number for each column
    extremes: tuple[float, float]  # the lowest and highest floats that it may be, whichever kind its bounds are


class Params(BaseModel):
    """The base class of every model's parameters. An instance holds validated values, and cannot be changed."""

    # Validators are built on first use, so that cogsim starts sooner.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def specs(cls) -> dict[str, ParameterSpec]:
        """Return the specification of each parameter, by name."""
        return _specs(cls)

    @classmethod
    def spec_for(cls, purpose: Purpose) -> ParameterSpec | None:
        """Return the specification of the parameter with this purpose, such as "chooses algorithm", or else None."""
        return next((spec for spec in cls.specs().values() if spec.control.purpose == purpose), None)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate the values, which may be text as the user typed it. Raises InputError, naming any bad parameter."""
        specs = cls.specs()
        if unknown_names := values.keys() - specs.keys():
            raise unknown_name_error("parameter", unknown_names.pop(), specs)
        plain = {name: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for name, v in values.items()}
        for name in [name for name, value in plain.items() if isinstance(value, bool)]:
            if "true" not in specs[name].words:  # as text it is refused; as a bool it would pass for 0 or 1
                plain[name] = str(plain[name])
        try:
            return cls(**plain)
        except ValidationError as error:
            fault = error.errors()[0]
            if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
                raise InputError(str(cause), cause.parameter or str(fault["loc"][0])) from None
            name = str(fault["loc"][0])
            raise InputError(f"{name} must be {specs[name].expected}, not '{values[name]}'.", name) from None

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        """Return the values that cogsim 0.1.0 saved for a run on `data`, made to mean what they meant then.

        A model whose defaults have since changed, or that has a new parameter, fills in how that release behaved.
        """
        return {"temperatures": 1, **saved} if "temperatures" in cls.model_fields else dict(saved)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return a validated copy with these values changed."""
        return self.parse(dict(self) | dict(changes))

    def differences(self, earlier: "Params") -> dict[str, Any]:
        """Return the names and present values of the parameters whose values differ from those in `earlier`."""
        return {name: value for name, value in self if value != getattr(earlier, name)}


@cache
def _specs(params: type[Params]) -> dict[str, ParameterSpec]:
    """Read each parameter's specification from the class's JSON schema and its `Control` (label, help and slider)."""
    specs = {}
    for name, schema in params.model_json_schema()["properties"].items():
        alternatives = schema.get("anyOf", [schema])
        words = tuple(word for each in alternatives for word in allowed_words(each) if word)
        number: dict[str, Any] = next((each for each in alternatives if each["type"] in ("number", "integer")), {})
        field = params.model_fields[name]
        control = next((item for item in field.metadata if isinstance(item, Control)), None)
        if control is None or field.is_required():
            raise TypeError(f"the parameter '{name}' needs a Control and a default.")
        if number:
            kind = number["type"]
        elif words:
            kind = "choice"
        else:
            kind = "text"
        takes_list = any(each["type"] == "array" for each in alternatives)
        expected = _describe_valid_values(number, takes_list, words)
        bounds = number.get("minimum", -np.inf), number.get("maximum", np.inf)
        lowest = number.get("minimum", math.nextafter(number.get("exclusiveMinimum", -np.inf), np.inf))
        highest = number.get("maximum", math.nextafter(number.get("exclusiveMaximum", np.inf), -np.inf))
        specs[name] = ParameterSpec(
            name, field.default, control, kind, words, expected, bounds, takes_list, (lowest, highest)
        )
    return specs


def _describe_valid_values(number: dict[str, Any], takes_list: bool, words: tuple[str, ...]) -> str:
    """Say what a parameter may be, such as "a number above 0, or 'learn'".

    `number` is the JSON schema of the numbers that it takes, and is empty if it takes none.
    """
    phrases = []
    if number:
        if "minimum" in number and "maximum" in number:
            bounds = f"from {number['minimum']:g} to {number['maximum']:,.0f}"
        else:
            bounds = " and ".join(f"{phrase} {number[key]:g}" for key, phrase in BOUND_PHRASES.items() if key in number)
        noun = "a whole number" if number["type"] == "integer" else "a number"
        phrases.append(f"{noun} {bounds}".strip())
    if takes_list:
        phrases.append("a list such as [1, 2.5] with one for each column")
    phrases += [f"'{word}'" for word in words]
    return ", or ".join(phrases) or "text"


def allowed_words(schema: dict[str, Any]) -> list[Any]:
    """Return the literal values that a JSON schema allows, or [None] if it lists none."""
    return ["true", "false"] if schema["type"] == "boolean" else schema.get("enum", [schema.get("const")])


class WrongLength(InputError):
    """Raised when a parameter lists more or fewer numbers than there are columns for it to apply to."""

    def __init__(self, name: str, given: int, wanted: int) -> None:
        super().__init__(f"{name} lists {given} numbers, but it applies to {wanted} columns.", name)
        self.wanted = wanted


def per_column(name: str, value: Any, count: int) -> np.ndarray:
    """Expand a parameter to an array with a value for each of `count` columns.

    `value` is one number for all the columns, or a tuple with one for each. `name` is used in the error message.
    """
    if isinstance(value, tuple) and len(value) != count:
        raise WrongLength(name, len(value), count)
    return np.broadcast_to(np.asarray(value, dtype=float), count).copy()


def scalar_or_tuple(values: np.ndarray) -> float | tuple[float, ...]:
    """Return one number if all the values are equal, and otherwise a tuple of them. This undoes `per_column`."""
    return float(values[0]) if (values == values[0]).all() else tuple(values.tolist())


def as_text(value: Any, digits: int = 4) -> str:
    """Format a parameter's value as a user would type it, with real numbers rounded to `digits` significant digits."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(as_text(part, digits) for part in value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return str(value)
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:.{max(digits, 6)}g}"  # 3000, not 3e+03


def changes_in_words(params: Params, earlier: Params) -> str:
    """List the parameters that differ from `earlier` with their present values, such as 'α = 3, β = 0.5'."""
    specs = params.specs()
    return ", ".join(
        f"{specs[name].control.symbol or name} = {as_text(value, 3)}"
        for name, value in params.differences(earlier).items()
    )

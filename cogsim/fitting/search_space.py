"""The free parameters of a model in a fit, with their bounds, mapped onto the unit cube."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from cogsim.engine.params import ParameterSpec, WrongLength
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, unknown_name_error
from cogsim.fitting.settings import BoundsForEach, DeclaredBounds

FITTABLE_KINDS = ("number", "integer")  # the kinds of parameter that can be fitted
SCAN_POINTS_PER_PARAMETER = 8
LOG_SCALE_RATIO = 20  # a parameter whose upper bound is at least this many times its lower is searched on a log scale
Point = Sequence[float]  # for each free number, how far along its range it is, from 0 to 1


def uses_log_scale(low: float, high: float) -> bool:
    """Return whether these bounds are positive and far enough apart for a parameter to be searched on a log scale."""
    return low > 0 and high / low >= LOG_SCALE_RATIO


@dataclass(frozen=True)
class FreeNumber:
    """One number that is fitted: a parameter, or one entry of a parameter that is a list."""

    parameter: str
    low: float
    high: float
    is_integer: bool = False
    entry: int | None = None  # its place in the list, if the parameter is one
    entry_name: str = ""  # such as the heading of the column that the entry is for

    @property
    def name(self) -> str:
        """What tables call it, such as "rate" or "sensitivity: colour"."""
        return self.parameter if self.entry is None else f"{self.parameter}: {self.entry_name}"

    @cached_property
    def is_log(self) -> bool:
        return uses_log_scale(self.low, self.high)

    def value_at(self, fraction: float) -> float:
        """Return the value that lies this far from the lower bound to the upper, by the log if they are far apart."""
        low, high = self.low, self.high
        value = low * (high / low) ** fraction if self.is_log else low + fraction * (high - low)
        return round(value) if self.is_integer else float(min(value, high))

    def fraction_at(self, value: float) -> float:
        """Return how far a value lies from the lower bound to the upper. This undoes `value_at`."""
        low, high = self.low, self.high
        return math.log(value / low) / math.log(high / low) if self.is_log else (value - low) / (high - low)


@dataclass(frozen=True)
class SearchSpace:
    """All the numbers that are fitted for one model."""

    free: Sequence[FreeNumber]
    # The values that the user gave for some free parameters, which add a point to the scan.
    start: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, bounds: Mapping[str, DeclaredBounds], design: Setup, given: Mapping[str, Any]) -> "SearchSpace":
        """Check a study's bounds against a model and its stimuli, and return their search space.

        `given` holds the values that the user set. Those of free parameters become a further starting point.
        """
        specs = design.params.specs()
        free: list[FreeNumber] = []
        for name, declared in bounds.items():
            if name not in specs:
                raise unknown_name_error("parameter", name, specs)
            free += free_numbers_of(specs[name], declared, design)
        space = cls(free, {name: given[name] for name in bounds if name in given})
        for corner, which in enumerate(("lower", "upper")):
            try:
                design.params.changed(space.values([corner] * len(free)))
            except InputError as refusal:
                if refusal.parameter not in bounds:
                    raise
                expected = specs[str(refusal.parameter)].expected
                raise InputError(
                    f"In {design.model.name}, the {which} bound of {refusal.parameter} is not a possible value. "
                    f"It must be {expected}."
                ) from None
        return space

    def numbers_at(self, point: Point) -> list[float]:
        """Return the value of each free number at a point of the unit cube."""
        return list(map(FreeNumber.value_at, self.free, point))

    def as_params(self, numbers: Sequence[float]) -> dict[str, Any]:
        """Return a value for each free number as the model's parameters, by name, with entries gathered into lists."""
        params: dict[str, Any] = {}
        for free, number in zip(self.free, numbers, strict=True):
            value = round(number) if free.is_integer else float(number)
            params[free.parameter] = value if free.entry is None else [*params.get(free.parameter, ()), value]
        return params

    def numbers_in(self, params: Mapping[str, Any]) -> list[float]:
        """Return the value of each free number in these parameters. This undoes `as_params`."""
        return [
            params[each.parameter] if each.entry is None else params[each.parameter][each.entry] for each in self.free
        ]

    def values(self, point: Point) -> dict[str, Any]:
        """Return the parameters' values, by name, at a point of the unit cube."""
        return self.as_params(self.numbers_at(point))

    def scan(self, at_least: int, seed: int) -> list[Point]:
        """Return the points to try before searching: a Halton sequence, and last the user's starting point, if any.

        With no free parameters, there is one point with no coordinates.
        """
        if not self.free:
            return [()]
        points = halton_points(len(self.free), max(SCAN_POINTS_PER_PARAMETER * len(self.free), at_least), seed)
        own = (
            each.fraction_at(self.start[each.parameter]) if each.parameter in self.start else 0.5 for each in self.free
        )
        return [*points, tuple(own)] if self.start else list(points)


@lru_cache(maxsize=16)  # every participant's search begins from the same points
def halton_points(dimensions: int, count: int, seed: int) -> tuple[Point, ...]:
    from scipy.stats import qmc

    return tuple(map(tuple, qmc.Halton(dimensions, seed=seed).random(count).tolist()))


def free_numbers_of(spec: ParameterSpec, declared: DeclaredBounds, design: Setup) -> list[FreeNumber]:
    """Return the numbers to fit for one parameter: one, or one for each entry if its bounds are those of a list."""
    if isinstance(declared, tuple):
        if spec.kind not in FITTABLE_KINDS:
            raise InputError(f"To fit {spec.name}, it must be a number.")
        free = [FreeNumber(spec.name, *declared, is_integer=spec.kind == "integer")]
    else:
        names = names_of_entries(spec, design, declared.each if isinstance(declared, BoundsForEach) else declared[0])
        pairs = [declared.each] * len(names) if isinstance(declared, BoundsForEach) else declared
        if len(pairs) != len(names):
            raise WrongLength(spec.name, len(pairs), len(names))
        free = [FreeNumber(spec.name, *pair, entry=index, entry_name=names[index]) for index, pair in enumerate(pairs)]
    if not all(each.low < each.high for each in free):
        raise InputError(f"To fit {spec.name}, its lower bound must be below its upper.")
    return free


def names_of_entries(spec: ParameterSpec, design: Setup, bounds: tuple[float, float]) -> list[str]:
    """Return a name for each entry of a parameter that is a list: its column's heading, or else its number.

    The model is offered a list of one number, from within `bounds`, and says how many it wants instead.
    """
    if not spec.takes_list:
        raise InputError(f"{spec.name} is one number, and not a list. Give it one pair of bounds.")
    try:
        design.changed({spec.name: [sum(bounds) / 2]}).algorithm()
        count = 1
    except WrongLength as refusal:
        count = refusal.wanted if refusal.parameter == spec.name else 1
    features = [column.name for column in design.data.columns if column.role not in ("label", "outcome")]
    if len(features) == count + 1 == len(design.data.columns):  # the model takes the last column as the label or as y
        return features[:-1]
    return features if len(features) == count else [str(number) for number in range(1, count + 1)]


def default_bounds(spec: ParameterSpec, value: float) -> tuple[float, float]:
    """Return the bounds to suggest for fitting a parameter: the range of its slider.

    A parameter that is in the data's units has no fixed range, and gets a factor of ten on each side of `value`.
    """
    middle = float(f"{abs(value):.1g}") or 1.0
    return spec.control.slider if isinstance(spec.control.slider, tuple) else (middle / 10, middle * 10)

"""Hyperparameters, each of which is held at a value or is learnt under a stated prior."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from cogsim import compiled
from cogsim.compiled.runtime.named_values import record_type
from cogsim.engine.series import Arrays

REACH = 3.5  # standard deviations from a prior's centre. Without it, noiseless data would drive σ to 0


@dataclass(frozen=True)
class Hyperparameter:
    """One hyperparameter. If it is learnt, its prior is Gamma(1, 1), or a normal distribution on its log or logit.

    A "choice" is always learnt. Its value is the index of one of its `options`, which are equally likely beforehand.
    """

    name: str  # in traces, results and saved runs
    symbol: str
    setting: Any  # a number holds it there; 'learn' learns it; anything else holds it at `usual`
    usual: float  # where learning starts, and the centre of a normal prior
    family: Literal["gamma", "log-normal", "logit-normal", "choice"] = "log-normal"
    spread: float = 1.0  # the standard deviation of a normal prior
    argument: str = ""  # what its prior or likelihood calls it, if that is not its `name`
    options: tuple[str, ...] = ()
    lowest: float = math.ulp(0)  # at which it can be held, unless it is a probability

    @property
    def learnt(self) -> bool:
        return bool(self.setting == "learn")

    @property
    def first_value(self) -> float:
        return self.setting if isinstance(self.setting, float) else self.usual

    @property
    def centre(self) -> float:
        """The log or logit of its `usual` value, which is the mean of a normal prior on that scale."""
        if self.options:
            return 0.0
        return math.log(self.usual / (1 - self.usual) if self.family == "logit-normal" else self.usual)

    @property
    def domain(self) -> tuple[float, float]:
        """The lowest and highest values that it can have, whether it is learnt or held."""
        if self.options:
            return 0, len(self.options) - 1
        return (0, 1) if self.family == "logit-normal" else (self.lowest, math.inf)

    @property
    def prior(self) -> str:
        """Its prior in words, for a paper's methods."""
        if self.options:
            return f"{self.symbol} ~ Uniform({', '.join(self.options)})"
        if self.family == "gamma":
            return f"{self.symbol} ~ Gamma(1, 1)"
        normal = f"Normal({self.centre:.3g}, {self.spread:g}²), cut off at {REACH} standard deviations"
        return f"{self.family.removesuffix('-normal')}({self.symbol}) ~ {normal}"

    def support(self, share: float = 1.0) -> tuple[float, float]:
        """The range of values that its prior allows or, with a share below 1, the middle part of that range."""
        if self.options:
            return self.domain
        if self.family == "gamma":
            return 0.0, math.inf
        low, high = (math.exp(self.centre + side * share * REACH * self.spread) for side in (-1, 1))
        return (low / (1 + low), high / (1 + high)) if self.family == "logit-normal" else (low, high)

    def draw(self, rng: np.random.Generator) -> float:
        """Return a value from its prior if it is learnt, and otherwise the value at which it is held."""
        if not self.learnt:
            return self.first_value
        if self.options:
            return float(rng.integers(len(self.options)))
        if self.family == "gamma":
            return float(rng.exponential())
        while abs(deviation := rng.standard_normal()) > REACH:
            pass
        odds = math.exp(self.centre + self.spread * deviation)
        return odds / (1 + odds) if self.family == "logit-normal" else odds

    def value_in(self, latent_state: Arrays) -> float:
        """Its value when a chain resumes from a saved state: the saved one if it is learnt, or else the fixed one."""
        if not self.learnt:
            return self.first_value
        saved = latent_state.get(self.name, self.usual)
        if self.family == "gamma" and saved <= 0:  # a Pitman-Yor process can hold α there
            return self.usual
        return float(np.clip(saved, *self.support(1 - 1e-9)))

    def warning(self, value: float) -> list[str]:
        """Return a list that has a warning if the learnt `value` is near the edge of its prior, or else is empty."""
        low, high = self.support(0.97)
        if not self.learnt or low <= value <= high:
            return []
        return [f"The learnt {self.name}, {value:.3g}, is at the edge of what its prior allows. Hold it to go further."]


class HyperparameterValues(Mapping[str, float]):
    """The present values of a model's hyperparameters, by name.

    They are kept in one array. The slice sampler writes to it, and each prior and likelihood reads its own values from
    it through a record with named fields, so a new value reaches them with no copying.
    """

    def __init__(self, hyperparameters: Sequence[Hyperparameter], numbers: Iterable[float] | None = None) -> None:
        """Give the hyperparameters the values `numbers`, in order. By default each has its fixed or starting value."""
        self._hyperparameters = hyperparameters
        self._indices = {each.name: index for index, each in enumerate(hyperparameters)}
        self.array = np.array([each.first_value for each in hyperparameters] if numbers is None else [*numbers], float)

    @classmethod
    def in_latent_state(cls, hyperparameters: Sequence[Hyperparameter], latent_state: Arrays) -> Self:
        return cls(hyperparameters, (each.value_in(latent_state) for each in hyperparameters))

    def __getitem__(self, name: str) -> float:
        return float(self.array[self._indices[name]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def index_of(self, hyperparameter: Hyperparameter) -> int:
        """The index of this hyperparameter's value in `array`, which holds the values of them all."""
        return self._indices[hyperparameter.name]

    def indices_of(self, group: Sequence[Hyperparameter]) -> dict[str, int]:
        """Map each of these hyperparameters, by the name that its likelihood uses, to its value's index in `array`."""
        return {each.argument or each.name: self.index_of(each) for each in group}

    def record_of(self, group: Sequence[Hyperparameter]) -> np.record:
        """The values of some consecutive hyperparameters, as fields that compiled code can read: `record.alpha`."""
        record: np.record = self.array_of_one_record(group)[0]
        return record

    def array_of_one_record(self, group: Sequence[Hyperparameter]) -> np.ndarray:
        """Return a view of some consecutive hyperparameters' values, as an array of one NumPy record with named fields.

        It is for a NamedTuple that compiled code returns, since numba cannot return a bare record.
        """
        first = self.index_of(group[0])
        assert [self.index_of(each) for each in group] == list(range(first, first + len(group)))
        return self.array[first : first + len(group)].view(record_type(*(each.argument or each.name for each in group)))

    def array_of_one_value(self, hyperparameter: Hyperparameter) -> np.ndarray:
        """Return a view of one hyperparameter's value, which follows any change in it."""
        index = self.index_of(hyperparameter)
        return self.array[index : index + 1]

    def slice_sampler(
        self, terms: Mapping[int, Sequence[Hyperparameter]]
    ) -> "compiled.moves.slice_sampling.SliceSampler":
        """Build the compiled slice sampler that learns these hyperparameters, and that updates their values in place.

        `terms` maps the number of a term of the log joint, such as the partition's prior, to the hyperparameters that
        it depends on. Any that are not listed are taken to belong to the likelihood.
        """
        module, hyperparameters = compiled.moves.slice_sampling, self._hyperparameters
        families = {
            "gamma": module.GAMMA,
            "log-normal": module.LOG_NORMAL,
            "logit-normal": module.LOGIT_NORMAL,
            "choice": module.UNIFORM_CHOICE,
        }
        term_of = {each.name: term for term, group in terms.items() for each in group}
        likelihood = compiled.runtime.sweep_loop.LIKELIHOOD
        spreads = np.array([each.spread for each in hyperparameters])
        return module.SliceSampler(
            values=self.array,
            learnt=np.array([index for index, each in enumerate(hyperparameters) if each.learnt], dtype=np.int64),
            terms=np.array([term_of.get(each.name, likelihood) for each in hyperparameters], dtype=np.int64),
            family=np.array([families[each.family] for each in hyperparameters], dtype=np.int64),
            centre=np.array([each.centre for each in hyperparameters]),
            spread=spreads,
            cut_off=REACH * spreads,
            option_counts=np.array([len(each.options) for each in hyperparameters], dtype=np.int64),
            interval=np.zeros(4),
        )

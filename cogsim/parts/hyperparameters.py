"""Hyperparameters that are held at a value or learnt under a stated prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cogsim import compiled
from cogsim.engine.series import Arrays

REACH = 3.5  # priors are cut off this many spreads from their centre, so that noiseless data cannot drive σ to 0


@dataclass(frozen=True)
class Hyper:
    """Learnt, it has a Gamma(1, 1) prior, or a normal one on its log or logit that is centred on `usual`."""

    name: str
    symbol: str
    setting: Any  # a number holds it there; 'learn' learns it; anything else holds it at `usual`
    usual: float
    family: Literal["gamma", "log-normal", "logit-normal"] = "log-normal"
    spread: float = 1.0

    @property
    def learnt(self) -> bool:
        return bool(self.setting == "learn")

    @property
    def first_value(self) -> float:
        return self.setting if isinstance(self.setting, float) else self.usual

    @property
    def centre(self) -> float:
        return math.log(self.usual / (1 - self.usual) if self.family == "logit-normal" else self.usual)

    @property
    def domain(self) -> tuple[float, float]:
        """Whether it is learnt or held."""
        return (0, 1) if self.family == "logit-normal" else (math.ulp(0), math.inf)

    @property
    def prior(self) -> str:
        if self.family == "gamma":
            return f"{self.symbol} ~ Gamma(1, 1)"
        normal = f"Normal({self.centre:.3g}, {self.spread:g}²), cut off at {REACH} standard deviations"
        return f"{self.family.removesuffix('-normal')}({self.symbol}) ~ {normal}"

    def support(self, share: float = 1.0) -> tuple[float, float]:
        """The values that the prior allows or, with a share below 1, the middle of them."""
        if self.family == "gamma":
            return 0.0, math.inf
        low, high = (math.exp(self.centre + side * share * REACH * self.spread) for side in (-1, 1))
        return (low / (1 + low), high / (1 + high)) if self.family == "logit-normal" else (low, high)

    def value_in(self, core: Arrays) -> float:
        """Learning goes on from wherever the value last stood."""
        if not self.learnt:
            return self.first_value
        return float(np.clip(core.get(self.name, self.usual), *self.support(1 - 1e-9)))

    def warning(self, value: float) -> list[str]:
        low, high = self.support(0.97)
        if not self.learnt or low <= value <= high:
            return []
        return [f"The learnt {self.name}, {value:.3g}, is at the edge of what its prior allows. Hold it to go further."]


def for_kernels(hypers: Sequence[Hyper], core: Arrays) -> "compiled.moves.slice_sampling.Hyperparameters":
    module = compiled.moves.slice_sampling
    families = {"gamma": module.GAMMA, "log-normal": module.LOG_NORMAL, "logit-normal": module.LOGIT_NORMAL}
    spreads = np.array([hyper.spread for hyper in hypers])
    return module.Hyperparameters(
        values=np.array([hyper.value_in(core) for hyper in hypers]),
        learnt=np.array([index for index, hyper in enumerate(hypers) if hyper.learnt], dtype=np.int64),
        family=np.array([families[hyper.family] for hyper in hypers], dtype=np.int64),
        centre=np.array([hyper.centre for hyper in hypers]),
        spread=spreads,
        reach=REACH * spreads,
        bracket=np.zeros(4),
    )

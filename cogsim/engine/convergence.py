"""Judging whether a run's chains agree with one another, on its traces and on the structure that it has sampled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cogsim.analysis.blas import on_one_thread
from cogsim.analysis.diagnostics import Diagnosis, diagnose, diagnose_structure
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.params import as_text
from cogsim.engine.posterior import sample_if_any
from cogsim.figures.figure import NOT_CONVERGED

SETTLED_RHAT, SETTLED_ESS = 1.01, 400  # as Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021) advise
MAX_RHAT = 1.05  # above this, whatever reports the results says that the chains disagree
# Above this R-hat, figures do not pool the chains. A few sweeps often reach it by chance, so it takes this many too.
MAX_POOLED_RHAT, MIN_SWEEPS_TO_SEPARATE = 1.2, 50
RHAT_COLUMN = "rhat"  # the heading under which a study's tables give it
STRUCTURE_DRAWS = 2048  # the most draws, from all the chains together, in which the structure is compared


class ConvergenceWarning(UserWarning):
    """A summary was made from Markov chains that disagree, so it may not be the posterior's."""


def chains_disagree(rhat: float | None) -> bool:
    return (rhat or 0) > MAX_RHAT


def largest_rhat(rhats: Iterable[float | None]) -> float | None:
    """Return the largest of those that are defined, or None if none is."""
    return max(filter(None, rhats), default=None)


@dataclass(frozen=True)
class Convergence:
    """How well a run's chains have mixed since the burn-in. It is empty for a one-pass run, which has no chains."""

    traces: Mapping[str, Diagnosis] = field(default_factory=dict)
    structures: Mapping[str, Diagnosis] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)  # of the traces and the structures, by name
    chains: int = 0
    sweeps: int = 0  # how many of each chain's were kept

    @property
    def diagnoses(self) -> dict[str, Diagnosis]:
        return {**self.traces, **self.structures}

    @property
    def rhat(self) -> float | None:
        """The largest R-hat of any trace or structure, or None if none is defined."""
        return largest_rhat(each.rhat for each in self.diagnoses.values())

    @property
    def ess(self) -> float | None:
        """The smallest effective sample size of any trace or structure, or None if none is defined."""
        return min((each.ess for each in self.diagnoses.values() if each.ess), default=None)

    @property
    def is_settled(self) -> bool:
        """Whether the chains agree closely, and have enough effective draws.

        If nothing varies at all, several chains that agree count every draw, but a lone chain may just be stuck.
        """
        if not all(each.by_chain for each in self.diagnoses.values()):  # some quantity could not be judged
            return False
        effective_draws = self.ess or (self.chains * self.sweeps if self.chains > 1 else 0)
        return (self.rhat or 1) <= SETTLED_RHAT and effective_draws >= SETTLED_ESS

    @property
    def disagrees(self) -> bool:
        return chains_disagree(self.rhat)

    @property
    def forbids_pooling(self) -> bool:
        """Whether the chains are so far apart that a figure should show each by itself."""
        return self.chains > 1 and self.sweeps >= MIN_SWEEPS_TO_SEPARATE and (self.rhat or 0) > MAX_POOLED_RHAT

    @property
    def caveat(self) -> str:
        """A few words for a caption, such as 'Not converged: R-hat 1.84', or '' if the chains agree."""
        return caveat_for(self.rhat)

    def describe_disagreement(self) -> str:
        """Say on what the chains disagree, and what each has for the worst of those. It is '' if they agree."""
        at_fault = {name: each for name, each in self.diagnoses.items() if chains_disagree(each.rhat)}
        if not at_fault:
            return ""
        name, worst = max(at_fault.items(), key=lambda pair: pair[1].rhat or 0)
        who, compared = ("The chains", "chains") if self.chains > 1 else ("The chain's two halves", "halves")
        means = ", ".join(as_text(mean, 2 if name in self.structures else 4) for mean in worst.by_chain)
        where = ", where they differ most" if name in self.structures else ""
        return (
            f"{who} disagree on {', '.join(self.labels[name] for name in at_fault)} "
            f"(R-hat {format_rhat(self.rhat or 0)}, which is above {MAX_RHAT}). "
            f"For {self.labels[name]}{where}, the {compared}' means are {means}."
        )


def format_rhat(rhat: float) -> str:
    return f"{rhat:.2f}" if rhat < 10 else ">10"


def caveat_for(rhat: float | None) -> str:
    """Return a few words for a caption, such as 'Not converged: R-hat 1.84', or '' if this R-hat is acceptable."""
    return f"{NOT_CONVERGED}: R-hat {format_rhat(rhat or 0)}" if chains_disagree(rhat) else ""


@on_one_thread()
def convergence_of(chains: ChainSet, burn: int | None = None) -> Convergence:
    """Diagnose the run's draws after the burn-in. The result is cached on `chains` until the draws change."""
    algorithm = chains.algorithm
    sample = None if algorithm.one_pass else sample_if_any(chains, burn, max(STRUCTURE_DRAWS // len(chains), 128))
    if sample is None:
        return Convergence()
    key = sample.first, sample.last
    if key not in chains.diagnosed:
        structures = algorithm.structures(sample.draws)
        found = Convergence(
            traces={name: diagnose(sample.traces[name]) for name in algorithm.traces},
            structures={name: diagnose_structure(each.values) for name, each in structures.items()},
            labels={**algorithm.traces, **{name: each.label for name, each in structures.items()}},
            chains=len(chains),
            sweeps=sample.last - sample.first + 1,
        )
        chains.diagnosed = {key: found}
    convergence: Convergence = chains.diagnosed[key]
    return convergence


def diagnostics_report(chains: ChainSet, burn: int | None = None) -> dict[str, Any]:
    """Return the run's length and convergence as plain data. It is empty if there are no draws of a Markov chain."""
    convergence = convergence_of(chains, burn)
    sample = sample_if_any(chains, burn)
    if not convergence.chains or sample is None:
        return {}
    return {
        "chains": convergence.chains,
        "burn": sample.first - 1,
        "sweeps": convergence.sweeps,
        "draws": len(sample.sweeps),
        "settled": convergence.is_settled,
        "rhat": convergence.rhat,
        "ess": convergence.ess,
        "traces": {name: each._asdict() for name, each in convergence.traces.items()},
        "structure": {name: each._asdict() for name, each in convergence.structures.items()},
    }

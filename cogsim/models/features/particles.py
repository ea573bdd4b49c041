"""Features learnt one row at a time, by a particle filter (Wood & Griffiths 2007; Austerweil & Griffiths 2013).

A particle is the Z of the rows so far and, under noisy-OR, their Y. For a new row it tries several draws of old
features from the buffet, with every number of new ones. Its weight is their mean prior × fit, and it keeps one
in proportion to that.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.analysis.partitions import count_posterior
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import checked
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.features.draws import BATCH_CELLS, picked, slots_up_to_last
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.novelty import with_new_features
from cogsim.models.features.params import FeatureParams
from cogsim.parts.feature_likelihoods import NoisyOr

TRIES = 32
MOST_NUMBERS = 2 * 10**8  # in the particles' Z and Y


@dataclass
class Swarm(OnePassState):
    arrays: Arrays  # the core; they are replaced, never written to


class FeatureFilter(OnePass[Swarm]):
    random = slow_steps = True
    component_noun = "feature"

    def __init__(self, data: Table, inputs: Inputs, params: FeatureParams) -> None:
        self.chain = GibbsFeatures(data, inputs, params)
        super().__init__(self.chain.data, inputs, params)
        self.senses, self.noun, self.particles = self.chain.senses, self.chain.noun, params.particles
        self.notes, self.state_label = self.chain.notes, plural(self.particles, "particle")
        self.method = f"Rows were taken in order by a particle filter with {self.state_label} (Wood & Griffiths, 2007)."
        self.features_of, self.dimensions = self.chain.features_of, self.chain.dimensions
        self.traces = {"features": "number of features", "log_evidence": "log evidence"}
        if self.senses.proximity:
            raise InputError("The particle filter has no Ising prior. Set proximity to 0, or use gibbs.", "proximity")
        if learnt := [hyper.name for hyper in self.chain.hyperparameters if hyper.learnt]:
            self.notes.append(f"Learnt by a short Gibbs run on all the rows, then held: {quoted_list(learnt)}.")
        self._check_room(int(self.chain.alpha.first_value * (1 + np.log(len(data)))) + 1)

    def _check_room(self, features: int) -> None:
        if self.particles * features * (len(self.data) + self.senses.pixels) > MOST_NUMBERS:
            raise InputError(f"{self.particles:,} particles would not fit in memory here. Use fewer.", "particles")

    def start(self, rng: np.random.Generator) -> Arrays:
        hyperparameters, count = self.chain.hyperparameters, self.particles
        learning = any(hyper.learnt for hyper in hyperparameters)
        found = self.chain.after_pilot(np.arange(len(self.data)), rng) if learning else {}
        return {
            "seen": np.array(0),
            "values": np.array([hyper.value_in(found) for hyper in hyperparameters]),
            "ownership": np.zeros((count, 0, 0), dtype=np.uint8),
            "images": np.zeros((count, 0, self.senses.pixels), dtype=np.uint8),
            "log_fits": np.zeros(count),  # of the last row, under each particle's parent
            "log_evidence": np.array(0.0),
        }

    def restore(self, core: Arrays) -> Swarm:
        seen, count = self.rows_seen_in(core), self.particles
        slots = checked(core, "ownership", (count, seen, None), 0, 1).shape[2]
        checked(core, "images", (count, slots, self.senses.pixels), 0, 1)
        checked(core, "log_fits", (count,), -np.inf, np.inf)
        checked(core, "log_evidence", (), -np.inf, np.inf)
        values = checked(core, "values", (len(self.chain.hyperparameters),), np.finfo(float).tiny, np.inf)
        for hyper, value in zip(self.chain.hyperparameters, values, strict=True):
            checked({hyper.name: np.array(value)}, hyper.name, (), *hyper.domain)
        return Swarm(seen, dict(core))

    def latent_state(self, state: Swarm) -> Arrays:
        return state.arrays | {"seen": np.array(state.seen)}

    def draws(self, arrays: Arrays) -> Arrays:
        """The particles, in the form of pooled draws."""
        held = {
            h.name: np.full(self.particles, v)
            for h, v in zip(self.chain.hyperparameters, arrays["values"], strict=True)
        }
        return {"ownership": arrays["ownership"], "images": arrays["images"], "log_joint": arrays["log_fits"], **held}

    def _weigh(self, draws: Arrays, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each particle's log weight, the old features that it gives the next row, and how many new ones."""
        count, row, slots = draws["ownership"].shape
        tries = rng.random((count, TRIES if slots else 1, slots)) < draws["ownership"].sum(1)[:, None] / (row + 1)

        def log_fits(new: np.ndarray) -> np.ndarray:
            each = self.senses.modalities.values()
            return np.sum([one.log_fits(draws, tries.astype(float), one.cells[row], new) for one in each], axis=0)

        logs = with_new_features(log_fits, draws["alpha"][0] / (row + 1))
        totals = log_sum_exp(logs.reshape(count, -1), 1)
        masses = np.exp(logs.reshape(count, -1) - totals[:, None]).cumsum(1)
        kept, new = np.divmod((masses[:, :-1] <= rng.random((count, 1)) * masses[:, -1:]).sum(1), logs.shape[2])
        return totals - np.log(tries.shape[1]), tries[np.arange(count), kept], new

    def _seated(self, draws: Arrays, owned: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> Arrays:
        row, first = draws["ownership"].shape[1], draws["ownership"].any(1).sum(1)
        slots = max(owned.shape[1], int((first + new).max()))
        self._check_room(slots)
        z = np.pad(draws["ownership"], ((0, 0), (0, 1), (0, slots - owned.shape[1])))
        images = np.pad(draws["images"], ((0, 0), (0, slots - owned.shape[1]), (0, 0)))
        z[:, row, : owned.shape[1]] = owned
        for place in range(new.max()):
            who = np.flatnonzero(new > place)
            for modality in self.senses.of_kind(NoisyOr):
                causes = (z[who, row, None].astype(np.float32) @ images[who][:, :, modality.span])[:, 0]
                rates = {hyper.name: draws[hyper.name][who] for hyper in modality.hyperparameters}
                chances = modality.fresh_image(rates, causes, modality.cells[row], new[who] - place - 1)
                images[who, first[who] + place, modality.span] = rng.random(chances.shape) < chances
            z[who, row, first[who] + place] = 1
        used = slots_up_to_last(z.max((0, 1), initial=0))
        return {"ownership": z[:, :, :used], "images": images[:, :used]}

    def observe_rows(self, state: Swarm, first: int, rng: np.random.Generator) -> TracesAndDecision:
        traces, pixels = [], sum(each.cells.shape[1] for each in self.senses.modalities.values())
        for _ in range(first, state.seen):
            draws, weighed = self.draws(state.arrays), []
            size = 1 + BATCH_CELLS // (TRIES * (pixels + 32))
            for start in range(0, self.particles, size):
                progress.report("Weighing particles", start, self.particles)
                weighed.append(self._weigh(picked(draws, slice(start, start + size)), rng))
            log_fits, owned, new = map(np.concatenate, zip(*weighed, strict=True))
            if not np.isfinite(total := log_sum_exp(log_fits)):
                raise InputError("The parameters are too extreme for these data: no particle has a finite weight.")
            shares, parents = np.exp(log_fits - total), np.zeros(self.particles, dtype=np.int64)
            compiled.moves.resampling.resample(shares, parents, rng)
            seated = self._seated(picked(draws, parents), owned[parents], new[parents], rng)
            log_predictive = float(total - np.log(self.particles))
            evidence = np.array(state.arrays["log_evidence"] + log_predictive)
            state.arrays = state.arrays | seated | {"log_fits": log_fits[parents], "log_evidence": evidence}
            traces.append((seated["ownership"].any(1).sum(1).mean(), evidence))
        last = state.seen - 1, shares, parents, log_predictive, new[parents].mean()
        return dict(zip(self.traces, np.array(traces).T, strict=True)), partial(self._explain, *last)

    def _explain(self, row: int, shares: np.ndarray, parents: np.ndarray, log_fit: float, new: float) -> Decision:
        return decisions.resampled(
            f"Explain {self.data.item(row, self.noun)}",
            shares,
            parents,
            log_fit,
            f"they gave it {new:.2g} new features on average.",
            legend=f"Fit: its probability or density, over a particle's {TRIES} draws of old features, and new ones.",
            items=(row,),
        )

    def current(self, state: Swarm) -> Arrays:
        """The particle that fitted the last row best."""
        return picked(self.draws(state.arrays), np.argmax(state.arrays["log_fits"]))

    def posterior_predictive(self, state: Swarm, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        draws = self.draws(state.arrays)
        while True:
            yield self.senses.modalities[""].replica(picked(draws, rng.integers(self.particles)), rng)

    def resolved_params(self, state: Swarm) -> dict[str, Any]:
        values = {
            h.name: float(value) for h, value in zip(self.chain.hyperparameters, state.arrays["values"], strict=True)
        }
        return self.chain.left_open(values)

    def summarise(self, state: Swarm, sample: Sample) -> Mapping[str, Result]:
        draws, evidence = self.draws(state.arrays), float(state.arrays["log_evidence"])
        return {
            "k_posterior": Result(lambda: count_posterior(draws["ownership"].any(1).sum(1)), ("features", 0)),
            **self.senses.results(lambda: draws, self.noun),
            "log_evidence": Result(lambda: evidence),
        }

    def coordinates(self) -> Coordinates:
        return self.chain.coordinates()

    def exact_draws(self, state: Swarm, rng: np.random.Generator, count: int) -> Arrays:
        drawn = rng.permutation(max(count, self.particles))[:count] % self.particles
        return {name: state.arrays[name][drawn] for name in self.dimensions}

"""A particle filter that learns latent features row by row (Wood & Griffiths 2007; Austerweil & Griffiths 2013).

A particle is a feature matrix Z for the rows so far and, under noisy-OR, the features' images Y. For the n-th row, each
particle makes several proposals from the Indian buffet process of which old features the row owns, and pairs each with
every number of new features. Its weight is

    the mean over its proposals z of   Σₛ Poisson(s; α β / (β + n − 1)) · p(the row | z, s new features),

and it keeps one pair (z, s), with a probability in proportion to its term. The particles are resampled after every row.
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
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.features.draws import BATCH_CELLS, select_draws, slots_needed
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.modalities import STIMULI, FeatureSample
from cogsim.models.features.params import FeatureParams
from cogsim.models.features.predictive import weigh_new_features
from cogsim.parts.feature_likelihoods import NoisyOrModality

PROPOSALS = 32  # how many proposals of old features each particle makes for a row
MAX_CELLS = 2 * 10**8  # the most cells that there may be in all the particles' Z and Y


@dataclass
class FeatureParticles(OnePassState):
    """The particles after some rows have been observed. They have been resampled, so they all weigh the same."""

    arrays: Arrays  # the latent state. Its arrays are replaced and never written to, so they need not be copied


class FeatureParticleFilter(OnePass[FeatureParticles]):
    """A particle filter over latent features, which observes each row once, in order.

    It does not sample hyperparameters. Any that are to be learnt are found by a short Gibbs run, and then held.
    """

    random = True
    slow_steps = True
    component_noun = "feature"

    def __init__(self, data: Table, inputs: Inputs, params: FeatureParams) -> None:
        self.gibbs = GibbsFeatures(data, inputs, params)  # it prepares the data, and makes that short run
        super().__init__(self.gibbs.data, inputs, params)
        self.modalities = self.gibbs.modalities
        self.noun = self.gibbs.noun
        self.notes = self.gibbs.notes
        self.dimensions = self.gibbs.dimensions
        self.particle_count = params.particles
        self.state_label = plural(self.particle_count, "particle")
        self.method = f"Rows were taken in order by a particle filter with {self.state_label} (Wood & Griffiths, 2007)."
        self.traces = {"features": "number of features", "log_evidence": "log evidence"}
        if self.modalities.proximity:
            raise InputError("The particle filter has no Ising prior. Set proximity to 0, or use gibbs.", "proximity")
        if learnt := [each.name for each in self.gibbs.hyperparameters if each.learnt]:
            self.notes.append(f"Learnt by a short Gibbs run on all the rows, then held: {quoted_list(learnt)}.")
        expected_features = int(self.gibbs.expected_features) + 1
        self._check_memory(expected_features)

    def _check_memory(self, features: int) -> None:
        """Raise an `InputError` if the particles would not fit in memory with this many features each."""
        if self.particle_count * features * (len(self.data) + self.modalities.binary_pixels) > MAX_CELLS:
            raise InputError(f"{self.particle_count:,} particles would not fit in memory here. Use fewer.", "particles")

    def start(self, rng: np.random.Generator) -> Arrays:
        hyperparameters, count = self.gibbs.hyperparameters, self.particle_count
        any_learnt = any(each.learnt for each in hyperparameters)
        pilot_state = self.gibbs.pilot_state(np.arange(len(self.data)), rng) if any_learnt else {}
        return {
            "seen": np.array(0),
            "values": np.array([each.value_in(pilot_state) for each in hyperparameters]),
            "ownership": np.zeros((count, 0, 0), dtype=np.uint8),
            "images": np.zeros((count, 0, self.modalities.binary_pixels), dtype=np.uint8),
            "log_fits": np.zeros(count),  # the log weight that each particle's ancestor got from the last row
            "log_evidence": np.array(0.0),
        }

    def restore(self, latent_state: Arrays) -> FeatureParticles:
        seen = self.rows_seen_in(latent_state)
        count = self.particle_count
        slots = checked_array(latent_state, "ownership", (count, seen, None), 0, 1).shape[2]
        checked_array(latent_state, "images", (count, slots, self.modalities.binary_pixels), 0, 1)
        checked_array(latent_state, "log_fits", (count,), -np.inf, np.inf)
        checked_array(latent_state, "log_evidence", (), -np.inf, np.inf)
        values = checked_array(latent_state, "values", (len(self.gibbs.hyperparameters),), np.finfo(float).tiny, np.inf)
        for hyperparameter, value in zip(self.gibbs.hyperparameters, values, strict=True):
            checked_array({hyperparameter.name: np.array(value)}, hyperparameter.name, (), *hyperparameter.domain)
        return FeatureParticles(seen, dict(latent_state))

    def latent_state(self, state: FeatureParticles) -> Arrays:
        return state.arrays | {"seen": np.array(state.seen)}

    def _hyperparameter_values(self, latent_state: Arrays) -> dict[str, float]:
        pairs = zip(self.gibbs.hyperparameters, latent_state["values"], strict=True)
        return {hyperparameter.name: float(value) for hyperparameter, value in pairs}

    def as_draws(self, latent_state: Arrays) -> Arrays:
        """Return the particles in the form of a Markov chain's draws, so that the same code can summarise them.

        The weight that each got from the last row stands in for its log joint, by which the best draw is chosen.
        """
        values = self._hyperparameter_values(latent_state)
        return {
            "ownership": latent_state["ownership"],
            "images": latent_state["images"],
            "log_joint": latent_state["log_fits"],
            **{name: np.full(self.particle_count, value) for name, value in values.items()},
        }

    def _propose_and_weigh(self, draws: Arrays, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Have each of these particles propose features for the next row, and keep one of its proposals.

        Returns each particle's log weight, which of its old features it gives the row, and how many new ones.
        """
        count, row, slots = draws["ownership"].shape
        beta = draws["beta"][0] if "beta" in draws else 1.0
        prior_probabilities = draws["ownership"].sum(1)[:, None] / (row + beta)
        proposals = rng.random((count, PROPOSALS if slots else 1, slots)) < prior_probabilities

        def log_likelihoods(new_counts: np.ndarray) -> np.ndarray:
            by_modality = [
                modality.log_row_likelihoods(draws, proposals.astype(float), modality.cells[row], new_counts)
                for modality in self.modalities.by_key.values()
            ]
            return np.sum(by_modality, axis=0)

        rate = draws["alpha"][0] * beta / (row + beta)
        log_terms = weigh_new_features(log_likelihoods, rate)  # particles × proposals × counts
        log_totals = log_sum_exp(log_terms.reshape(count, -1), 1)
        cumulative = np.exp(log_terms.reshape(count, -1) - log_totals[:, None]).cumsum(1)
        chosen = (cumulative[:, :-1] <= rng.random((count, 1)) * cumulative[:, -1:]).sum(1)
        kept, new_counts = np.divmod(chosen, log_terms.shape[2])
        return log_totals - np.log(proposals.shape[1]), proposals[np.arange(count), kept], new_counts

    def _weigh_in_batches(self, draws: Arrays, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Do `_propose_and_weigh` for all the particles, in batches that fit in memory, and join its three results."""
        pixels = sum(modality.cells.shape[1] for modality in self.modalities.by_key.values())
        size = 1 + BATCH_CELLS // (PROPOSALS * (pixels + 32))
        by_batch = []
        for start in range(0, self.particle_count, size):
            progress.report("Weighing particles", start, self.particle_count)
            by_batch.append(self._propose_and_weigh(select_draws(draws, slice(start, start + size)), rng))
        return tuple(map(np.concatenate, zip(*by_batch, strict=True)))

    def _with_new_row(
        self, draws: Arrays, owned: np.ndarray, new_counts: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        """Return the particles' Z and Y with one more row, which has the old features in `owned` and some new ones.

        `new_counts` says how many new features the row has in each particle. Their binary images are drawn given it.
        """
        row = draws["ownership"].shape[1]
        old_counts = draws["ownership"].any(1).sum(1)  # features are never deleted, so they fill the first slots
        old_slots = owned.shape[1]
        slots = max(old_slots, int((old_counts + new_counts).max()))
        self._check_memory(slots)
        z = np.pad(draws["ownership"], ((0, 0), (0, 1), (0, slots - old_slots)))
        images = np.pad(draws["images"], ((0, 0), (0, slots - old_slots), (0, 0)))
        z[:, row, :old_slots] = owned
        for added in range(new_counts.max()):
            growing = np.flatnonzero(new_counts > added)  # the particles that have another feature to add
            new_slot = old_counts[growing] + added
            to_come = new_counts[growing] - added - 1
            for modality in self.modalities.of_kind(NoisyOrModality):
                causes = (z[growing, row, None].astype(np.float32) @ images[growing][:, :, modality.pixel_span])[:, 0]
                values = {each.name: draws[each.name][growing] for each in modality.hyperparameters}
                probabilities = modality.new_image_probabilities(values, causes, modality.cells[row], to_come)
                images[growing, new_slot, modality.pixel_span] = rng.random(probabilities.shape) < probabilities
            z[growing, row, new_slot] = 1
        used = slots_needed(z.max((0, 1), initial=0))
        return {"ownership": z[:, :, :used], "images": images[:, :used]}

    def observe_rows(self, state: FeatureParticles, first: int, rng: np.random.Generator) -> TracesAndDecision:
        traces = []
        for _ in range(first, state.seen):
            draws = self.as_draws(state.arrays)
            log_weights, owned, new_counts = self._weigh_in_batches(draws, rng)
            log_total = log_sum_exp(log_weights)
            if not np.isfinite(log_total):
                raise InputError("The parameters are too extreme for these data: no particle has a finite weight.")
            weights = np.exp(log_weights - log_total)
            ancestors = np.zeros(self.particle_count, dtype=np.int64)
            compiled.moves.resampling.resample_systematically(weights, ancestors, rng)
            extended = self._with_new_row(select_draws(draws, ancestors), owned[ancestors], new_counts[ancestors], rng)
            log_predictive = float(log_total - np.log(self.particle_count))
            log_evidence = np.array(state.arrays["log_evidence"] + log_predictive)
            state.arrays = state.arrays | extended | {"log_fits": log_weights[ancestors], "log_evidence": log_evidence}
            mean_features = extended["ownership"].any(1).sum(1).mean()
            traces.append((mean_features, log_evidence))
        mean_new = new_counts[ancestors].mean()
        explain = partial(self._explain, draws["ownership"], weights, ancestors, log_predictive, mean_new)
        return dict(zip(self.traces, np.array(traces).T, strict=True)), explain

    def _explain(
        self,
        earlier_rows: np.ndarray,
        weights: np.ndarray,
        ancestors: np.ndarray,
        log_predictive: float,
        mean_new: float,
    ) -> Decision:
        """Explain how one row reweighted the particles. `mean_new` is the mean number of new features that it got.

        `earlier_rows` is each particle's Z before that row.
        """
        _, row, slots = earlier_rows.shape
        legend = f"Likelihood: of this one, over {PROPOSALS} draws of its old features, and any new ones."
        return decisions.explain_resampling(
            f"Explain {self.data.item(row, self.noun)}",
            np.where(earlier_rows, np.arange(slots, dtype=np.float32), np.nan).transpose(0, 2, 1),
            weights,
            ancestors,
            log_predictive,
            f"they gave it {mean_new:.2g} new features on average.",
            legend=legend,
            items=(row,),
        )

    def current(self, state: FeatureParticles) -> Arrays:
        """Return the particle that fitted the last row best, in the form of one draw, for the views to show."""
        return select_draws(self.as_draws(state.arrays), np.argmax(state.arrays["log_fits"]))

    def features_of(self, draw: Arrays, key: str = STIMULI) -> FeatureSample:
        """Return one particle's features, as they appear in the modality with this key."""
        return self.modalities.features_of(draw, key)

    def posterior_predictive(
        self, state: FeatureParticles, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        draws = self.as_draws(state.arrays)
        while True:
            yield self.modalities.by_key[STIMULI].simulate_data(
                select_draws(draws, rng.integers(self.particle_count)), rng
            )

    def resolved_params(self, state: FeatureParticles) -> dict[str, Any]:
        return self.gibbs.automatic_values(self._hyperparameter_values(state.arrays))

    def summarise(self, state: FeatureParticles, sample: Sample) -> Mapping[str, Result]:
        draws = self.as_draws(state.arrays)
        log_evidence = float(state.arrays["log_evidence"])
        return {
            "k_posterior": Result(lambda: count_posterior(draws["ownership"].any(1).sum(1)), ("features", 0)),
            **self.modalities.results(lambda: draws, self.noun),
            "log_evidence": Result(lambda: log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return self.gibbs.coordinates()

    def exact_draws(self, state: FeatureParticles, rng: np.random.Generator, count: int) -> Arrays:
        """Return `count` of the particles in random order, repeating some only if there are fewer than that."""
        drawn = rng.permutation(max(count, self.particle_count))[:count] % self.particle_count
        return {name: state.arrays[name][drawn] for name in self.dimensions}

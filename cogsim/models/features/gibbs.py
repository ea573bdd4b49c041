"""Latent features, by Gibbs sampling with moves on whole features."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from cogsim import kernels, progress
from cogsim.analysis.partitions import count_posterior
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models import hyperparameters
from cogsim.models.features.explain import explain
from cogsim.models.features.likelihoods import LIKELIHOODS, Likelihood
from cogsim.models.features.params import FeatureParams
from cogsim.models.hyperparameters import Hyper
from cogsim.models.sampler import Held, Sampler, checked

MOST_FEATURES = 4000  # a sweep would take minutes and gigabytes; more is refused, never trimmed
BATCH_CELLS = 2**22
MOST_FROM_PRIOR = 30  # items
PILOT_ROWS, PILOT_CELLS = 6000, 500_000  # the most that a pilot run visits, over all its sweeps


@dataclass(frozen=True)
class Features:
    """One sample, with only the features that are in use."""

    ids: np.ndarray
    ownership: np.ndarray
    images: np.ndarray
    draw: Arrays


class GibbsFeatures(Sampler):
    def __init__(self, data: Table, inputs: Inputs, params: FeatureParams) -> None:
        super().__init__(data, inputs, params)
        self.likelihood: Likelihood = LIKELIHOODS[params.likelihood](data, params)
        self.alpha = Hyper("alpha", "α", params.alpha, 1.0, "gamma")
        self.watch("features", (self.alpha, *self.likelihood.hypers))
        self.params, self.noun = params, "image" if data.picture_shape else "item"
        expected = self.alpha.first_value * (1 + np.log(len(data)))
        if expected > MOST_FEATURES / 2:
            raise InputError(f"alpha implies about {expected:,.0f} features, too many to sample. Lower it.", "alpha")
        self.kept_pixels = len(data.columns) if self.likelihood.keeps_images else 0
        self.dimensions = {"ownership": ("item", "feature"), "images": ("feature", "pixel")}
        self.draw_bytes = (len(data) + self.kept_pixels) * int(8 + expected)
        if missing := int(np.isnan(data.values).sum()):
            self.notes.append(f"{plural(missing, 'missing cell')}: summed out.")

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior, unless a chain would never find its way from one.

        A background dwarfs the parts, so they are first found without it. And the barriers between modes grow
        with the number of items, so parts are first found on a random half.
        """
        items = len(self.data)
        if background := self.likelihood.background():
            core = self._after_pilot(replace(self.data, values=self.data.values - background), rng)
            return core | {"ownership": np.column_stack([np.ones(items, dtype=np.uint8), core["ownership"]])}
        if items > MOST_FROM_PRIOR:
            others = np.sort(rng.permutation(items)[items // 2 :])
            core = self._after_pilot(self.data.without_rows(others), rng)
            ownership = np.zeros((items, core["ownership"].shape[1]), dtype=np.uint8)
            ownership[np.delete(np.arange(items), others)] = core["ownership"]
            return core | {"ownership": ownership}
        ownership = kernels.ibp.draw_ownership(items, self.alpha.first_value, rng)
        images = self.likelihood.first_images(ownership.shape[1], rng)
        row = {"row_open": np.array(False), "pending": np.empty(0, dtype=np.int64)}
        return {"ownership": ownership, **images, **row, **self.at_the_start()}

    def _after_pilot(self, data: Table, rng: np.random.Generator) -> Arrays:
        pilot = GibbsFeatures(data, {}, self.params)
        state = pilot.restore(pilot.start(rng))
        sweeps = max(2, min(PILOT_ROWS // len(data), PILOT_CELLS // data.values.size))
        core = pilot.swept(state, sweeps, rng)
        used = core["ownership"].any(0)  # low ids again, or colours would repeat
        return (
            core
            | {"ownership": core["ownership"][:, used]}
            | ({"images": core["images"][used]} if self.kept_pixels else {})
        )

    def slots_used(self, core: Arrays) -> int:
        slots = checked(core, "ownership", (len(self.data), None), 0, 1).shape[1]
        if self.kept_pixels:
            checked(core, "images", (slots, self.kept_pixels), 0, 1)
        checked(core, "pending", (None,), 0, slots - 1)
        checked(core, "cursor", (3,), 0, UNLIMITED)
        if core["row_open"]:
            checked({"cursor": core["cursor"][1:]}, "cursor", (2,), 0, len(self.data) - 1)
        return slots

    def allocate(self, core: Arrays, capacity: int) -> Any:
        hyper, items = hyperparameters.for_kernels(self.hypers, core), len(self.data)
        z, order = np.zeros((items, capacity), dtype=np.uint8), np.zeros(capacity, dtype=np.int64)
        z[:, : core["ownership"].shape[1]] = core["ownership"]
        order[: len(core["pending"])] = core["pending"]
        plan = (items, 0, self.params.split_merge, len(hyper.learnt))
        return kernels.ibp_gibbs.Buffet(
            kernels.ibp.ownership(z),
            self.likelihood.allocate(core, hyper.values, capacity),
            hyper,
            kernels.tape.Cursor(core["cursor"].astype(np.int64), np.array(plan, dtype=np.int64)),
            order,
            pending=np.array([len(core["pending"]) if core["row_open"] else kernels.ibp_gibbs.CLOSED], dtype=np.int64),
            built=np.zeros(1, dtype=bool),
            slots=np.zeros(capacity + 1, dtype=np.int64),
            items=np.zeros(items, dtype=np.int64),
        )

    def grow(self, state: Held) -> None:
        if state.capacity > MOST_FEATURES:
            raise InputError(
                f"These settings call for over {MOST_FEATURES:,} features. Lower alpha, or raise sigma_x or sigma_y."
            )
        super().grow(state)

    def structure(self, record: Any) -> Arrays:
        used, pending = record.own.z.any(0), int(record.pending[0])
        slots = slots_up_to_last(used)
        images = {"images": record.likelihood.image[:slots] * used[:slots, None]} if self.kept_pixels else {}
        row = {"row_open": np.array(pending >= 0), "pending": record.order[: max(pending, 0)].copy()}
        return {"ownership": record.own.z[:, :slots].copy(), **images, **row}

    def call_kernel(self, state: Held, tape: "kernels.tape.Tape", rng: np.random.Generator) -> Arrays:
        ownership = np.zeros((tape.sweeps, len(self.data), state.capacity), dtype=np.uint8)
        images = np.zeros((tape.sweeps, state.capacity, self.kept_pixels), dtype=np.uint8)
        kernels.ibp_gibbs.advance(state.record, tape, (ownership, images), rng)
        sweeps = tape.made[kernels.tape.SWEEPS]
        slots = slots_up_to_last(ownership[:sweeps].max((0, 1), initial=0))
        kept = {"images": images[:sweeps, :slots].copy()} if self.kept_pixels else {}
        return {"ownership": ownership[:sweeps, :, :slots].copy(), **kept}

    def explain(self, tape: "kernels.tape.Tape") -> Decision:
        return explain(tape, self.data, self.noun, self.hypers)

    def next_up(self, state: Held) -> str:
        _, move, index = state.record.cursor.at
        if move == kernels.ibp_gibbs.ROWS:
            return f"{self.noun} {index + 1:,} of {len(self.data):,}"
        return ("feature images", "recombining features", "hyperparameters")[min(move, 3) - 1]

    def resolved(self, state: Held) -> dict[str, Any]:
        return {
            name: value for name, value in self.values(state).items() if isinstance(getattr(self.params, name), str)
        }

    def features_of(self, draw: Arrays) -> Features:
        """From a core, or from one draw."""
        ids = np.flatnonzero(draw["ownership"].any(0))
        draw = draw | {"ownership": draw["ownership"][:, ids]}
        if self.kept_pixels:
            draw["images"] = draw["images"][ids]
        alone = {name: np.asarray(array)[None] for name, array in draw.items()}
        return Features(ids, draw["ownership"], self.likelihood.images(alone)[0], alone)

    def best(self, sample: Sample) -> Features:
        index = np.unravel_index(np.argmax(sample.draws["log_joint"]), sample.draws["log_joint"].shape)
        return self.features_of({name: array[index] for name, array in sample.draws.items()})

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        items, pixels, features = (self.noun, self.data.row_names), ("column", self.data.column_names), ("feature", 1)

        @cache
        def best() -> tuple[np.ndarray, np.ndarray]:
            """In left-ordered form, which no labelling affects."""
            found = self.best(sample)
            order = np.lexsort(1 - found.ownership[::-1])
            return found.ownership[:, order].astype(int), found.images[order]

        return {
            "k_posterior": Result(lambda: count_posterior(sample.traces["features"]), ("features", 0)),
            "shared_features": Result(lambda: self.shared_features(sample), items, items, pairwise=True),
            "reconstruction": Result(lambda: self.reconstruction(sample), items, pixels),
            "ownership": Result(lambda: best()[0], items, features),
            "images": Result(lambda: best()[1], features, pixels),
            **self.learnt_means(sample),
        }

    def batches(self, sample: Sample, task: str) -> Iterator[Arrays]:
        draws, (items, pixels) = {name: sample.pooled(name) for name in sample.draws}, self.data.values.shape
        count, _, slots = draws["ownership"].shape
        size = 1 + BATCH_CELLS // ((items + slots) * (pixels + slots))
        for start in range(0, count, size):
            progress.report(task, start, count)
            yield {name: array[start : start + size] for name, array in draws.items()}

    def shared_features(self, sample: Sample) -> np.ndarray:
        """E[Z Zᵀ]."""
        total = np.zeros((len(self.data), len(self.data)))
        for batch in self.batches(sample, "Counting shared features"):
            columns = np.concatenate(list(batch["ownership"]), axis=1).astype(float)
            total += columns @ columns.T
        return total / sample.draws["log_joint"].size

    def reconstruction(self, sample: Sample) -> np.ndarray:
        """The posterior mean of every cell, missing ones included."""
        total = np.zeros(self.data.values.shape)
        for batch in self.batches(sample, "Reconstructing"):
            total += self.likelihood.expected(batch, batch["ownership"] @ self.likelihood.images(batch)).sum(0)
        return total / sample.draws["log_joint"].size


def slots_up_to_last(used: np.ndarray) -> int:
    return int(np.flatnonzero(used).max(initial=-1)) + 1

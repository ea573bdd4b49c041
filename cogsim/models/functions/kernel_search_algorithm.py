"""The greedy search over kernels, and its results. Each step is one round, which keeps a move or stops."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import plural
from cogsim.models.base.greedy_search import GreedySearch, SearchStep
from cogsim.models.functions.gp_posterior import GaussianProcessPosterior, GaussianProcessPrior
from cogsim.models.functions.kernel_candidates import POINTS_PER_PARAMETER, CandidateKernel, ranked_candidates
from cogsim.models.functions.kernel_descriptions import Units, describe_part, gp_expression
from cogsim.models.functions.kernel_fitting import MIN_NOISE, KernelFit, KernelFitter, with_best_mean
from cogsim.models.functions.kernel_grammar import (
    NOISE_ALONE,
    AdditivePart,
    Product,
    as_factors,
    base_kernels,
    formula_of,
    multiplied_out,
)
from cogsim.models.functions.kernel_search_state import KernelSearchState, state_as_arrays, state_from_arrays
from cogsim.models.functions.kernel_starts import at_best_scale
from cogsim.models.functions.training_points import TRAIN_FROM_CONTROL, TRAIN_TO_CONTROL, FunctionAlgorithm

MIN_BIC_GAIN = 1.0  # a smaller fall in BIC may come just from fitting the same function further
CANDIDATES_SHOWN = 12
FEW_POINTS = 20
# The standardised points are rounded to multiples of this, so that a change of units leaves them exactly the same.
RESOLUTION = 2.0**-26


class KernelSearchParams(Params):
    """The settings of the search over kernels."""

    rounds: Annotated[
        int, Field(ge=1, le=20), Control("most rounds", "The most moves that the search may make.", live=False)
    ] = 10
    points: Annotated[
        int,
        Field(ge=20, le=2000),
        Control(
            "most points",
            "With more points than this, kernels are fitted and scored on a random sample of this many.",
            live=False,
        ),
    ] = 600
    train_from: Annotated[float | Auto, replace(TRAIN_FROM_CONTROL, live=False)] = "auto"
    train_to: Annotated[float | Auto, replace(TRAIN_TO_CONTROL, live=False)] = "auto"


class KernelSearch(FunctionAlgorithm[KernelSearchState], GreedySearch[KernelSearchState]):
    """The greedy search over sums and products of kernels (Duvenaud et al. 2013)."""

    name = "kernel-search"
    unit = "round"
    method = (
        "Kernels were searched greedily, and compared by BIC with their parameters and a constant mean at the maximum "
        "of the evidence, until no move lowered the BIC by more than 1. Unlike in the original, a move could also "
        "remove a base kernel, change a period or replace a smooth factor by an added trend, and the BIC counted 4 "
        "parameters for a periodic kernel, and for a linear one 3 within a product and otherwise 1."
    )

    def __init__(self, data: Table, inputs: Inputs, params: KernelSearchParams) -> None:
        super().__init__(data, inputs, params)
        self.traces = {"bic": "BIC"}
        means, sds = centre_and_spread(np.column_stack([self.x, self.y]))
        self.units = Units(float(means[0]), float(sds[0]), float(means[1]), float(sds[1]))
        self.standard_x = self.standardised(self.x)
        self.standard_y = rounded((self.y - self.units.y_mean) / self.units.y_sd)
        gaps = np.diff(np.unique(self.standard_x))
        rows = np.lexsort((self.standard_y, self.standard_x[:, 0]))  # so that the order of the rows makes no difference
        if len(rows) > params.points:
            rows = rows[np.sort(np.random.default_rng(0).choice(len(rows), params.points, replace=False))]
            self.notes.append(
                f"Kernels were fitted and scored on a random {params.points:,} of the {len(self.y):,} points, so the "
                "BIC is for those. The predictions and the parts use all the points. Raise points to search on more."
            )
        self.fitter = KernelFitter(
            self.standard_x[rows], self.standard_y[rows], float(np.median(gaps)) if len(gaps) else 1.0
        )
        self.both_vary = bool(np.any(self.fitter.x != self.fitter.x[:1]) and self.standard_y.any())
        if len(self.y) < FEW_POINTS:
            self.notes.append(f"With only {plural(len(self.y), 'point')}, BIC is a rough guide to the kernel.")
        self.posterior = lru_cache(1)(self._condition_on_all_points)

    def standardised(self, x: np.ndarray) -> np.ndarray:
        return rounded((x - self.units.x_mean) / self.units.x_sd)

    def in_units_of_y(self, bic: float | np.ndarray) -> np.ndarray:
        """Convert a BIC for the standardised points to one for y as it was given. Differences are not affected."""
        return np.asarray(bic + 2 * len(self.fitter.y) * np.log(self.units.y_sd))

    def bic(self, fit: KernelFit) -> float:
        return float(self.in_units_of_y(self.fitter.bic(fit)))

    def start(self, rng: np.random.Generator) -> Arrays:
        return state_as_arrays(KernelSearchState(0, [at_best_scale(self.fitter, NOISE_ALONE, 1.0)], np.empty((0, 2))))

    def latent_state(self, state: KernelSearchState) -> Arrays:
        return state_as_arrays(state)

    def restore(self, latent_state: Arrays) -> KernelSearchState:
        return state_from_arrays(latent_state)

    def search_step(self, state: KernelSearchState) -> SearchStep:
        """Score every kernel that is one move from the present one, and keep the best if it lowers the BIC enough."""
        present = state.best
        candidates = ranked_candidates(self.fitter, present) if self.both_vary else []
        stop = CandidateKernel("stop", present, self.fitter.bic(present))
        options = [*candidates[:CANDIDATES_SHOWN], stop]
        usual = 0 if options[0].bic < stop.bic - MIN_BIC_GAIN else len(options) - 1
        chosen = usual if state.forced_option is None else state.forced_option
        if options[chosen] is not stop:
            state.path.append(options[chosen].fit)
        state.tried = np.vstack([state.tried, *([state.seen, candidate.bic] for candidate in candidates)])
        is_last = options[chosen] is stop or state.seen >= self.params.rounds
        scores = np.array([option.bic for option in options])
        formula = formula_of(present.kernel)
        names = [formula_of(option.fit.kernel) for option in options[:-1]]
        decision = Decision(
            f"Improve on {formula}",
            (*(f"{name}, fitted anew" if name == formula else name for name in names), f"stop at {formula}"),
            ("BIC", "gain"),
            np.column_stack([self.in_units_of_y(scores), stop.bic - scores]),
            chosen,
            self.describe_round(candidates, options[chosen], stop, is_last),
            "The best kernels that are one move away. A lower BIC is better, and the gain is the fall in BIC.",
            log_probabilities=np.zeros(len(options)),
        )
        return SearchStep(decision, {"bic": self.bic(state.best)}, is_last)

    def describe_round(
        self, candidates: list[CandidateKernel], kept: CandidateKernel, stop: CandidateKernel, is_last: bool
    ) -> str:
        """Say what a round kept, and whether the search is over."""
        formula = formula_of(kept.fit.kernel)
        if not candidates:
            why = f"A kernel needs {POINTS_PER_PARAMETER} points for each parameter, and there are too few for any"
            return f"{why if self.both_vary else 'x and y do not both vary'}, so the answer is {formula}."
        tried = f"Of {plural(len(candidates), 'kernel')} tried,"
        if kept is not stop:
            gain = stop.bic - kept.bic
            return (
                f"{tried} {formula} was kept. The move was to {kept.move}, which "
                f"{'lowered' if gain > 0 else 'raised'} the BIC by {abs(gain):.1f}."
                f"{' That was the last round allowed.' if is_last else ''}"
            )
        if candidates[0].bic < stop.bic - MIN_BIC_GAIN:
            return f"{tried} none was kept, so the search ends at {formula}."
        return f"{tried} none lowered the BIC by more than {MIN_BIC_GAIN:g}, so the answer is {formula}."

    def describe_next_decision(self, state: KernelSearchState) -> str:
        formula = formula_of(state.best.kernel)
        if state.seen == len(state.path) or state.seen >= self.params.rounds:
            return f"the search ended at {formula}"
        return f"round {state.seen + 1}: moves from {formula}"

    def _condition_on_all_points(self, fit: KernelFit) -> GaussianProcessPosterior:
        prior = GaussianProcessPrior(as_factors(fit.kernel), 0.0, fit.noise_sd, self.standard_x)
        return with_best_mean(prior.condition_on(self.standard_x, self.standard_y))

    def prior_mean(self, fit: KernelFit) -> float:
        """Return the constant to which the parts are added, in the data's units."""
        return self.units.y_mean + self.units.y_sd * self.posterior(fit).prior.mean

    def part_posterior(self, fit: KernelFit, part: AdditivePart) -> GaussianProcessPosterior:
        """Return the posterior of one additive part j, in standardised units.

            mean = kⱼ*ᵀ (K + σ² I)⁻¹ (y − m),     variance = kⱼ** − kⱼ*ᵀ (K + σ² I)⁻¹ kⱼ*

        These are the usual formulas, with the part's kernel kⱼ in place of the whole one everywhere but in K.
        """
        prior = GaussianProcessPrior(as_factors(Product(part)), 0.0, fit.noise_sd, self.standard_x)
        return replace(self.posterior(fit), prior=prior)

    def predict(self, fit: KernelFit, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the function's posterior mean and standard deviation at each point, in the data's units."""
        mean, sd = self.posterior(fit).predictive_mean_and_sd(self.standardised(points))
        return self.units.y_mean + self.units.y_sd * mean, self.units.y_sd * sd

    def predict_parts(self, fit: KernelFit, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each part's posterior means and standard deviations (parts × points), in the data's units.

        The parts' means and the prior mean add up to the mean that `predict` gives.
        """
        parts = multiplied_out(fit.kernel)
        means, sds = np.empty((2, len(parts), len(points)))
        for index, part in enumerate(parts):
            means[index], sds[index] = self.part_posterior(fit, part).predictive_mean_and_sd(self.standardised(points))
        return self.units.y_sd * means, self.units.y_sd * sds

    def describe_parts(self, fit: KernelFit) -> list[str]:
        """Return a sentence for each additive part."""
        x_name = self.data.columns[self.input_columns[0]].name
        x = self.standard_x[:, 0]
        sentences = []
        for part in multiplied_out(fit.kernel):
            ends = self.part_posterior(fit, part).predictive_mean_and_sd(np.array([[x.min()], [x.max()]]))[0]
            sentences.append(describe_part(part, self.units, x_name, x, float(ends[1] - ends[0])))
        return sentences

    def posterior_predictive(
        self, state: KernelSearchState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield replicated data sets, each a function drawn from the best kernel's posterior, plus noise."""
        units = self.units
        while True:
            functions = units.y_mean + units.y_sd * self.posterior(state.best).sample_functions(
                self.standard_x, 100, rng
            )
            yield from self.noisy_data_sets(functions, units.y_sd * state.best.noise_sd, rng)

    def warnings(self, state: KernelSearchState) -> list[str]:
        messages = []
        if len(state.path) > self.params.rounds:
            messages.append("The search was stopped by the limit on rounds, and might have gone on. Raise rounds.")
        if state.best.noise_sd <= MIN_NOISE and self.both_vary:
            messages.append(f"The noise is at its lower limit, {MIN_NOISE:g} of the standard deviation of y.")
        return messages

    def summarise(self, state: KernelSearchState, sample: Sample) -> Mapping[str, Result]:
        fit = state.best
        parts = multiplied_out(fit.kernel)
        names = [f"{number}. {formula_of(Product(part))}" for number, part in enumerate(parts, 1)]
        periods = [base.parameters["period"] for base in base_kernels(fit.kernel) if base.name == "Per"]
        axes = ("row", self.test_names), ("part", names)
        return {
            "kernel": Result(lambda: formula_of(fit.kernel)),
            "bic": Result(lambda: self.bic(fit)),
            "log_evidence": Result(lambda: fit.log_evidence - len(self.fitter.y) * float(np.log(self.units.y_sd))),
            "parts": Result(lambda: dict(zip(names, self.describe_parts(fit), strict=True))),
            "periods": Result(lambda: self.units.x_sd * np.array(periods), ("periodic kernel", 1)),
            "prior_mean": Result(lambda: self.prior_mean(fit)),
            "noise": Result(lambda: self.units.y_sd * fit.noise_sd),
            "expression": Result(lambda: gp_expression(parts, self.units, 10)),
            **self.results_at_test_rows(partial(self.predict, fit)),
            "part_means": Result(lambda: self.predict_parts(fit, self.test)[0].T, *axes),
            "part_sds": Result(lambda: self.predict_parts(fit, self.test)[1].T, *axes),
        }


def rounded(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.round(values / RESOLUTION) * RESOLUTION)

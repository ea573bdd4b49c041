"""One likelihood in a fit: cogsim's, and the bare loop's, on the same trials and at the same values."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from cogsim.fitting.problem import FittingProblem
from cogsim.studies.fits.fit_study import FitPlan
from cogsim.studies.fits.participants import predictor_of
from cogsim.studies.study import Study
from tests.benchmarks import bare_loops, fit_workloads, timing
from tests.benchmarks.fit_workloads import RATE_BOUNDS, TRIALS, category_trials, conditioning_trials

VALUE_COUNT = 64  # how many values of the free parameter each side takes in turn
SECONDS_A_TURN = 0.2


@dataclass(frozen=True)
class Case:
    """A model with one free parameter, one person's responses, and the bare loop for the same likelihood."""

    model: str
    parameter: str
    bounds: tuple[float, float]
    rule_values: dict[str, float]
    write_table: Callable  # takes a path
    loop: Callable
    arguments: Callable  # takes the parameter's value and then the rule's, and returns all that the loop takes
    params: dict = field(default_factory=dict)
    stimuli: list[str] = field(default_factory=list)  # the headings of the features, if they need declaring

    @property
    def values(self):
        return np.geomspace(*self.bounds, VALUE_COUNT)

    def problem(self):
        """Return the responses and their likelihood, made as a study makes them."""
        with tempfile.TemporaryDirectory() as folder:
            table = self.write_table(Path(folder, "responses.csv"))
            declared = fit_workloads.fit_study(
                table, self.model, self.parameter, self.bounds, self.params, self.stimuli
            )
            study = Study.load(declared, Path(folder))
            (sessions,) = FitPlan.of(study).subjects.values()
        predictor = predictor_of(study, self.model, sessions)
        return FittingProblem.of(predictor, predictor.observed())


def conditioning_case(kind, loop, **rule_values):
    trials = conditioning_trials(kind)
    write = partial(fit_workloads.write_conditioning_table, kind=kind, people=[0])
    return Case("rescorla-wagner", "rate", RATE_BOUNDS, rule_values, write, loop, lambda *values: (*trials, *values))


def category_case(model, parameter, trials, loop, arguments, **params):
    def write(path):
        return fit_workloads.write_category_table(path, *trials)

    stimuli = fit_workloads.feature_headings(trials[0])
    return Case(model, parameter, (0.1, 10), {"lapse": 0.1}, write, loop, arguments, params, stimuli)


def local_map_case():
    trials, beta, p_label = category_trials(), 1.0, np.empty(TRIALS)

    def arguments(alpha, lapse):
        return *trials, alpha, beta, lapse, p_label

    loop = bare_loops.local_map_log_likelihood
    return category_case("mixture", "alpha", trials, loop, arguments, algorithm="local-map", beta=beta)


def exemplar_case(continuous=False, counts_repeats=False):
    features, labels, responses = trials = category_trials(3, continuous)
    loop, stimuli = bare_loops.exemplar_log_likelihood, [features.astype(float)]
    if counts_repeats:
        loop, stimuli = bare_loops.counted_exemplar_log_likelihood, np.unique(*stimuli, axis=0, return_inverse=True)
    return category_case("exemplar", "sensitivity", trials, loop, lambda *own: (*stimuli, labels, responses, *own))


CASES = {
    "Rescorla-Wagner, ratings": conditioning_case(
        "ratings", bare_loops.ratings_log_likelihood, intercept=0.1, slope=0.8, noise=0.15
    ),
    "Rescorla-Wagner, yes/no": conditioning_case("yes/no", bare_loops.yes_no_log_likelihood, slope=5.0, bias=-2.5),
    "local MAP, 4 binary features": local_map_case(),
    "exemplar, 200 distinct stimuli": exemplar_case(continuous=True),
    "exemplar, 8 stimuli": exemplar_case(),
    "the same, beside a loop that counts repeats": exemplar_case(counts_repeats=True),
}


def per_likelihood(function, calls, likelihoods, answer):
    """Yield the time of one likelihood, where calling `function` with each of the `calls` gives so many of them."""

    def call_all(rounds):
        for _ in range(rounds):
            for arguments in calls:
                function(*arguments)

    call_all(1)  # compiles, or loads the compiled code
    rounds = 1
    while timing.timed(partial(call_all, rounds))[0] < SECONDS_A_TURN / 2:
        rounds *= 2
    while True:
        spent, _ = timing.timed(partial(call_all, rounds))
        yield {"seconds": spent / rounds / likelihoods, "answer": answer()}


def bare(name, values=None):
    case = CASES[name]
    calls = [case.arguments(value, *case.rule_values.values()) for value in values or case.values.tolist()]
    return per_likelihood(case.loop, calls, len(calls), lambda: [case.loop(*arguments) for arguments in calls])


def in_a_fit(name, sets):
    """The function that samplers call, which takes so many sets of values at once."""
    case = CASES[name]
    likelihood, totals = case.problem().likelihood, np.empty(VALUE_COUNT)
    rule_numbers = np.tile(likelihood.rule.as_numbers(case.rule_values), (sets, 1))
    batches = zip(case.values.reshape(-1, sets), totals.reshape(-1, sets), strict=True)
    calls = [([values], rule_numbers, own_totals) for values, own_totals in batches]
    return per_likelihood(likelihood.function(sets), calls, VALUE_COUNT, totals.tolist)


def search_step(name, is_bare=False):
    """The cost that maximum likelihood lowers, which also fits the response rule at each point.

    Each fit of the rule starts from the last, so the points are those of a real search, in their order. If it
    `is_bare`, the bare loop is timed at those points instead, and fits no rule.
    """
    case = CASES[name]
    problem, calls = case.problem(), []
    likelihood = problem.likelihood
    cost = likelihood.cost_function(likelihood.answers, likelihood.rule_bounds)

    def recorded_cost(point):
        calls.append((point,))
        return cost(point)

    likelihood.cost_function = lambda *_: recorded_cost
    best = problem.maximum.point
    if is_bare:
        return bare(name, [likelihood.space.numbers_at(point)[0] for (point,) in calls])
    numbers = likelihood.space.numbers_at(best)
    fitted = likelihood.rule.fit(likelihood.predictions_at(numbers), likelihood.answers)
    expected = case.loop(*case.arguments(*numbers, *(fitted[name] for name in case.rule_values)))
    assert abs(cost(best) + expected) < 1e-6, "The maximum is not the bare loop's likelihood at the fitted values."
    return per_likelihood(cost, calls, len(calls), lambda: [-cost(best)])


if __name__ == "__main__":
    timing.serve(globals())

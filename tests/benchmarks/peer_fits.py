"""The peers' fits of Rescorla-Wagner. This runs in their own environment, which has no cogsim.

Both are given a compiled loop for the model, and as many starting points as cogsim has searches.
"""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import bare_loops, timing
from tests.benchmarks.fit_workloads import CUES, PEOPLE, RATE_BOUNDS, STARTS, write_conditioning_table

# Each parameter's lowest value, the range that its starts are drawn from, and its highest. The bounds are cogsim's,
# except that cogsim's linear rule has none.
RATE = (RATE_BOUNDS[0], 0.05, 0.6, RATE_BOUNDS[1])
RANGES = {
    "ratings": {"rate": RATE, "intercept": (-2, -0.5, 0.5, 2), "slope": (-5, 0, 2, 5), "noise": (0.01, 0.05, 0.5, 2)},
    "yes/no": {"rate": RATE, "slope": (0, 1, 10, 50), "bias": (-50, -5, 0, 50)},
}
LOOPS = {"ratings": bare_loops.ratings_log_likelihood, "yes/no": bare_loops.yes_no_log_likelihood}


def starting_points(kind):
    _, low, high, _ = np.transpose(list(RANGES[kind].values()))
    return np.random.default_rng(1).uniform(low, high, (STARTS, len(low)))


def arrays_of(trials):
    """Return one person's cues, outcomes and responses, as the bare loops take them."""
    return [np.array(trials[headings], dtype=float, order="C") for headings in (list(CUES), "outcome", "response")]


def fits_in_turns(fit, kind, people_a_turn):
    """Yield the time that `fit` would take for everyone, from a CSV file of the next few people on each turn.

    `fit` takes a table, and returns each person's fitted values and the log likelihood that the peer reports for them.
    """

    def fit_people(people):
        with tempfile.TemporaryDirectory() as folder:
            path = write_conditioning_table(Path(folder, "responses.csv"), kind, people)
            seconds, fits = timing.timed(lambda: fit(pd.read_csv(path)))
            for (values, reported), (_, trials) in zip(fits, pd.read_csv(path).groupby("participant"), strict=True):
                assert abs(LOOPS[kind](*arrays_of(trials), *values) - reported) < 1e-6, "It has another likelihood."
        answer = [float(reported) for _, reported in fits]
        return {"seconds": seconds * PEOPLE / len(people), "people": people, "answer": answer}

    fit_people([PEOPLE])  # compiles the loops
    for first in count(0, people_a_turn):
        yield fit_people([person % PEOPLE for person in range(first, first + people_a_turn)])


def cpm(kind, people_a_turn):
    """Its bounded search, on the wrapper that it advises for speed, with the quicker of its two Hessians."""
    from cpm.generators import Parameters, SessionWrapper, Value
    from cpm.optimisation import FminBound
    from cpm.optimisation.minimise import LogLikelihood
    from scipy.special import expit

    def ratings(parameters, data):
        expected = bare_loops.expected_outcomes(*data, parameters.rate.value)
        mean = parameters.intercept.value + parameters.slope.value * expected
        return {"dependent": np.column_stack([mean, np.full(len(mean), parameters.noise.value)])}

    def gaussian_loss(predicted, observed):
        """Its own loss for numbers has a noise of 1, so that is given the errors in units of the fitted noise."""
        mean, noise = predicted.T
        return LogLikelihood.continuous(mean / noise, observed.ravel() / noise) + np.log(noise).sum()

    def yes_no(parameters, data):
        expected = bare_loops.expected_outcomes(*data, parameters.rate.value)
        return {"dependent": expit(parameters.bias.value + parameters.slope.value * expected)}

    model, loss = (ratings, gaussian_loss) if kind == "ratings" else (yes_no, LogLikelihood.bernoulli)

    def fit(table):
        free = {
            name: Value(value=start, lower=lowest, upper=highest, prior="uniform")
            for name, (lowest, start, _, highest) in RANGES[kind].items()
        }
        people = table.assign(observed=table["response"]).groupby("participant")
        _, first = next(iter(people))
        wrapper = SessionWrapper(model, first, Parameters(**free), prepare=lambda trials: arrays_of(trials)[:2])
        search = FminBound(
            wrapper, people, starting_points(kind), STARTS, loss, hessian="finite_differences", approx_grad=True
        )
        search.optimise()
        return [(each["x"], -each["fun"]) for each in search.fit]

    return fits_in_turns(fit, kind, people_a_turn)


def pybads(kind, people_a_turn):
    """It is given the whole bare likelihood, and is told that this has no noise."""
    from pybads import BADS

    lowest, low, high, highest = np.transpose(list(RANGES[kind].values()))
    options = {"display": "off", "uncertainty_handling": False, "random_seed": 1}

    def cost(arrays, values):
        return -LOOPS[kind](*arrays, *values.ravel())

    def fit_person(trials):
        own_cost = partial(cost, arrays_of(trials))
        searches = [
            BADS(own_cost, start, lowest, highest, low, high, options=dict(options)).optimize()
            for start in starting_points(kind)
        ]
        best = min(searches, key=lambda search: search["fval"])
        return best["x"], -best["fval"]

    def fit(table):
        return [fit_person(trials) for _, trials in table.groupby("participant")]

    return fits_in_turns(fit, kind, people_a_turn)


if __name__ == "__main__":
    timing.serve(globals())

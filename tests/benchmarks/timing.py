"""What both sides of a comparison share, so that they are timed and checked alike.

A measure is a generator of figures. Each runs in its own process, and those that are compared take turns.
"""

import json
import sys
from contextlib import redirect_stdout
from itertools import count
from time import process_time

from tests.benchmarks.workloads import adjusted_rand

REPEATS = 5
FOUND = 0.95  # adjusted Rand index
PATIENCE = 5.0  # seconds to find the clusters in
TRACED = 500  # sweeps behind an effective sample size


def timed(action, clock=process_time):
    began = clock()
    result = action()
    return clock() - began, result


def repeatedly(action, check, each=1, clock=process_time, **more):
    """The time of an action that does `each` units of work. Every result is checked, off the clock."""
    while True:
        spent, result = timed(action, clock)
        assert check(result), "a wrong answer"
        yield {"seconds": spent / each, **more}


def search(begin, seed, truth):
    """CPU time until a sampler's state has the clusters, and the sampler. `begin` gives (advance, labels, sampler)."""
    spent, (advance, labels, sampler) = timed(lambda: begin(seed))
    while adjusted_rand(labels(), truth) < FOUND:
        if spent > PATIENCE:
            return float("inf"), None
        spent += timed(advance)[0]
    return spent, sampler


def from_cold(begin, truth):
    for seed in count(1):
        yield {"seconds": search(begin, seed, truth)[0]}


def settled(begin, truth):
    """The first seed's sampler to have found the clusters."""
    return next(filter(None, (search(begin, seed, truth)[1] for seed in range(1, 20))))


def serve(measures):
    """Answer each line of input with the next figures of the measure that the command line names."""
    out = sys.stdout
    with redirect_stdout(sys.stderr):
        measure = measures[sys.argv[1]](*map(json.loads, sys.argv[2:]))
        for _ in sys.stdin:
            print(json.dumps(next(measure)), file=out, flush=True)

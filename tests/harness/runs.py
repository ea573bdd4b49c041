"""Making runs, and comparing them bit for bit."""

import numpy as np

import cogsim
from cogsim.engine.examples import find_example
from cogsim.engine.run import Run
from cogsim.engine.series import join_blocks
from cogsim.models import find


def finished(model, data=None, **settings):
    run = cogsim.start(model, data, **settings)
    run.sweep()
    return run


def frozen(arrays):
    """Trailing empty feature slots are padding, and differ with how the draws were chunked."""
    return {name: (np.argwhere(array).tobytes(), array[array != 0].tobytes()) for name, array in arrays.items()}


def fingerprint(run, records=True):
    """Every chain's place, core and generator and, if asked, all that was recorded on the way."""
    ends = [chain.checkpoint() for chain in run.chains]
    states = [(end.position, list(map(frozen, end.all_latent_states)), end.rng_state) for end in ends]
    prints = [run.setup.params, states, [end.replicas and end.replicas.steps.tolist() for end in ends]]
    if records:
        blocks = [
            join_blocks(s.blocks)
            for leg in run.chains.segments
            for chain in leg.chains
            for s in (chain.traces, chain.draws)
        ]
        prints.append([(block.numbers.tolist(), frozen(block.arrays)) for block in blocks])
    return prints


def assert_same_run(run, other):
    """A one-pass run's traces come from a cache that is extended or rebuilt, and agree to rounding."""
    assert fingerprint(run, not run.algorithm.one_pass) == fingerprint(other, not run.algorithm.one_pass)
    if run.algorithm.one_pass:
        mine, theirs = (join_blocks(each.chain.history.traces.blocks).arrays for each in (run, other))
        assert mine.keys() == theirs.keys()
        for name in mine:
            np.testing.assert_allclose(mine[name], theirs[name], rtol=1e-8, atol=1e-8)


def example_run(model, name):
    return Run(find_example(find(model), name).setup())


# Eight items vary on two factors, each shown by 20 columns. With so small an α there are two clusters, by one factor or
# by the other. These two modes are equally probable, and every way from one to the other is very improbable.
TWO_MODES = np.repeat(np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 2, axis=0), 20, axis=1)
TWO_MODES_ALPHA = 1e-9


def run_with_two_modes(**settings):
    return cogsim.start("mixture", TWO_MODES, alpha=TWO_MODES_ALPHA, **settings)

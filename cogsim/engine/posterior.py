"""Which sweeps of a run count as draws from the posterior, and the summary of those draws."""

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.setup import whole
from cogsim.engine.summary import Sample, Summary
from cogsim.errors import plural


def sweeps_since_change(chains: ChainSet) -> int:
    """How many sweeps every chain has finished in the present segment."""
    return min(chain.place.sweep for chain in chains) - chains.on_show.history.start.sweep


def warm_up_sweeps(chains: ChainSet) -> int:
    """How many sweeps of the present segment are spent in annealing, and so are not of the posterior."""
    return chains.algorithm.warm_up(chains.on_show.history.checkpoints[0].core)


def is_warming_up(chains: ChainSet) -> bool:
    return warm_up_sweeps(chains) >= max(sweeps_since_change(chains), 1)


def burn_in(chains: ChainSet, burn: int | None = None) -> int:
    """The sweeps to leave out: `burn`, or the run's own setting, or the first half. It covers a finished warm-up."""
    burn = chains.setup.burn if burn is None else whole("burn", burn)
    if burn is None:
        burn = sweeps_since_change(chains) // 2
    return burn if is_warming_up(chains) else max(burn, warm_up_sweeps(chains))


def summary_if_any(chains: ChainSet, burn: int | None = None, most: int | None = None) -> Summary | None:
    """None if no sweep is left after the burn-in. `most` limits the number of draws that are used."""
    first, last = burn_in(chains, burn) + 1, sweeps_since_change(chains)
    start, one_pass = chains.on_show.history.start.sweep, chains.algorithm.one_pass
    if first > last and not one_pass:
        return None
    key = (chains.place.decisions if one_pass else (first, last), most)
    if key not in chains.summaries:
        traces, draws = [chain.history.traces for chain in chains], [chain.history.draws for chain in chains]
        sample = Sample(traces, draws, first, last, start, most)
        if not one_pass and sample.empty:
            return None
        with on_one_thread():
            results = chains.algorithm.summarise(chains.on_show.live.state, sample)
        caption = caption_of_state(chains) if one_pass else caption_of_draws(chains, start + first, start + last)
        chains.summaries = {key: Summary(results, sample, caption)}
    return chains.summaries[key]


def caption_of_draws(chains: ChainSet, first: int, last: int) -> str:
    sweeps = f"sweeps {first:,}–{last:,}" if last > first else f"sweep {last:,}"
    return f"{'Still cooling' if is_warming_up(chains) else 'Posterior'}: {plural(len(chains), 'chain')}, {sweeps}"


def caption_of_state(chains: ChainSet) -> str:
    """For a figure of the chain on show, as it is now."""
    algorithm, place = chains.algorithm, chains.place
    if algorithm.one_pass:
        return f"{algorithm.standing} after {algorithm.extent_of(place.decisions)}"
    when = f"during sweep {place.sweep + 1:,}" if place.step else f"after sweep {place.sweep:,}"
    return f"One sample: chain {chains.shown + 1}, {when if place.decisions else 'at the start'}"

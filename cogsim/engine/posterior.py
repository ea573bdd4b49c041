"""Which sweeps of a run count as draws from the posterior, and the summary of those draws."""

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.setup import checked_integer
from cogsim.engine.summary import Sample, Summary
from cogsim.errors import InputError, plural


def sweeps_since_change(chains: ChainSet) -> int:
    """Return how many sweeps every chain has finished since the start, or since the last change or intervention."""
    return min(chain.position.sweep for chain in chains) - chains.shown_chain.history.start.sweep


def warm_up_sweeps(chains: ChainSet) -> int:
    """Return how many sweeps after the start, or the last change, anneal rather than sample the posterior."""
    return chains.algorithm.warm_up_sweeps(chains.shown_chain.history.checkpoints[0].latent_state)


def is_warming_up(chains: ChainSet) -> bool:
    """Return whether the run is annealing, and has yet to finish a sweep that samples the posterior itself."""
    return warm_up_sweeps(chains) >= max(sweeps_since_change(chains), 1)


def burn_in(chains: ChainSet, burn: int | None = None) -> int:
    """Return how many sweeps to discard as burn-in, counting from the start or from the last change or intervention.

    That is `burn` if it is given, or else the run's own setting, or else the first half. Once any annealing is over,
    the burn-in is lengthened to cover it.
    """
    burn = chains.setup.burn if burn is None else checked_integer("burn", burn)
    if burn is None:
        burn = sweeps_since_change(chains) // 2
    return burn if is_warming_up(chains) else max(burn, warm_up_sweeps(chains))


def sample_if_any(
    chains: ChainSet, burn: int | None = None, max_draws: int | None = None, chain: int | None = None
) -> Sample | None:
    """Return the traces and draws after the burn-in, or None if a Markov chain has none.

    `max_draws` limits the draws from each chain. `chain` is the index of one to take alone, in place of them all.
    """
    first, last = burn_in(chains, burn) + 1, sweeps_since_change(chains)
    histories = [each.history for each in (chains if chain is None else [chains[chain]])]
    traces, draws = [history.traces for history in histories], [history.draws for history in histories]
    sample = Sample(traces, draws, first, last, histories[0].start.sweep, max_draws)
    return sample if chains.algorithm.one_pass or (first <= last and not sample.empty) else None


def summary_if_any(
    chains: ChainSet, burn: int | None = None, max_draws: int | None = None, chain: int | None = None
) -> Summary | None:
    """Return the summary of the run's results, or None if no sweep is left after the burn-in.

    The arguments are those of `sample_if_any`. The latest summaries are cached on `chains`.
    """
    one_pass = chains.algorithm.one_pass
    moment = (
        chains.position.decisions if one_pass else (burn_in(chains, burn), sweeps_since_change(chains)),
        max_draws,
    )
    if (moment, chain) not in chains.summaries:
        sample = sample_if_any(chains, burn, max_draws, chain)
        if sample is None:
            return None
        with on_one_thread():
            results = chains.algorithm.summarise(chains[chains.shown if chain is None else chain].current.state, sample)
        caption = caption_of_state(chains) if one_pass else caption_of_draws(chains, sample, chain)
        still_current = {key: summary for key, summary in chains.summaries.items() if key[0] == moment}
        chains.summaries = still_current | {(moment, chain): Summary(results, sample, caption)}
    return chains.summaries[moment, chain]


def summary_of(chains: ChainSet, burn: int | None = None, chain: int | None = None) -> Summary:
    """Return the summary of the run's results, or raise InputError if no sweep is left after the burn-in."""
    summary = summary_if_any(chains, burn, chain=chain)
    if summary is None:
        raise InputError(
            f"There is nothing to summarise: {plural(sweeps_since_change(chains), 'sweep')} since the start or the "
            f"last change, and {burn_in(chains, burn):,} to burn. Run more sweeps first."
        )
    return summary


def caption_of_draws(chains: ChainSet, sample: Sample, chain: int | None) -> str:
    """Return the caption for a summary of these draws, such as 'Posterior: 4 chains, sweeps 51–100'."""
    first, last = sample.offset + sample.first, sample.offset + sample.last
    sweeps = f"sweeps {first:,}–{last:,}" if last > first else f"sweep {last:,}"
    whose = plural(len(chains), "chain") if chain is None else f"chain {chain + 1} of {len(chains)} alone"
    return f"{'Still cooling' if is_warming_up(chains) else 'Posterior'}: {whose}, {sweeps}"


def caption_of_state(chains: ChainSet, chain: int | None = None) -> str:
    """Return the caption for a chain's state, by default the shown one's: 'One sample: chain 1, after sweep 3'."""
    algorithm = chains.algorithm
    chain = chains.shown if chain is None else chain
    position = chains[chain].position
    if algorithm.one_pass:
        return f"{algorithm.state_label} after {algorithm.describe_progress(position.decisions)}"
    if not position.decisions:
        when = "at the start"
    elif position.step:
        when = f"during sweep {position.sweep + 1:,}"
    else:
        when = f"after sweep {position.sweep:,}"
    return f"One sample: chain {chain + 1}, {when}"

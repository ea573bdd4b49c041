"""Stepping in by hand: forcing a choice, moving an item to a cluster, or flipping whether it owns a feature."""

from dataclasses import replace

from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.history import Checkpoint, Intervention
from cogsim.engine.setup import whole
from cogsim.errors import InputError

NEEDS_A_CHAIN_OVER = {"move": "clusters", "flip": "features"}


def force_next_choice(chains: ChainSet, option: int) -> None:
    """Make the chain on show take this option at its next decision."""
    shown = chains.on_show
    trial = Chain.opening(chains.algorithm, shown.checkpoint())
    trial.reach(shown.place.decisions + 1)
    decision = trial.decision
    if decision is None or not decision.open_options:
        raise InputError(f"The next decision ({decision and decision.subject}) has no options to choose from.")
    if option not in decision.open_options:
        possible = [f"{row} ({decision.options[row]})" for row in decision.open_options]
        raise InputError(f"choose must be one of {', '.join(possible)}; not {option}.")
    description = f"forced '{decision.options[option]}' at '{decision.subject}'"
    forced = Intervention(shown.place.decisions, "choose", (option,), description)
    if chains.algorithm.one_pass:  # it has no earlier draws to keep apart from the later ones
        shown.history = replace(shown.history, interventions=(*shown.history.interventions, forced))
    else:
        intervene(chains, forced, shown.checkpoint())


def move_or_flip(chains: ChainSet, verb: str, item: int, part: int | None) -> None:
    """`verb` is 'move' or 'flip', and `part` is a cluster or a feature. To move to None is to start a new cluster."""
    algorithm, state = chains.algorithm, chains.on_show.live.state
    if algorithm.by_hand != verb:
        needed = NEEDS_A_CHAIN_OVER[verb]
        raise InputError(f"To {verb} by hand needs a Markov chain over {needed}, which this run is not.")
    item = whole("item", item, 0, len(algorithm.data) - 1)
    in_use, of_item = algorithm.parts(state).tolist(), algorithm.parts(state, item).tolist()
    new_cluster = min({*range(len(in_use) + 1)} - {*in_use}) if verb == "move" else None
    part = whole(algorithm.part, new_cluster if part is None else part)
    if part not in (*in_use, new_cluster):
        raise InputError(f"There is no {algorithm.part} {part}, counting from 0. Those in use are {in_use}.")
    item_name, part_name = algorithm.data.item(item), f"{algorithm.part} {part + 1}"
    if verb == "move" and part in of_item:
        return
    if verb == "move":
        description = f"moved {item_name} to {part_name}"
    elif part in of_item:
        description = f"took {part_name} from {item_name}"
    else:
        description = f"gave {part_name} to {item_name}"
    altered = replace(chains.on_show.checkpoint(), core=algorithm.altered(state, item, part))
    intervene(chains, Intervention(chains.place.decisions, verb, (item, part), description), altered)


def intervene(chains: ChainSet, intervention: Intervention, start: Checkpoint) -> None:
    """Begin a new segment, in which the chain on show goes on from `start`."""
    restarted = [Chain.opening(chains.algorithm, chain.checkpoint()) for chain in chains]
    restarted[chains.shown] = Chain.opening(chains.algorithm, start, intervention)
    chains.begin_segment(chains.setup, restarted)

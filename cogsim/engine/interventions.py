"""The user's interventions in a run: forcing a choice, moving an item to a cluster, or flipping one of its features."""

from dataclasses import replace

from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.history import Checkpoint, Intervention
from cogsim.engine.setup import checked_integer
from cogsim.errors import InputError

COMPONENTS_FOR_VERB = {"move": "clusters", "flip": "features"}


def force_next_choice(chains: ChainSet, option: int) -> None:
    """Make the displayed chain take this option at its next step, instead of sampling one.

    Raises InputError if the option is impossible.
    """
    shown = chains.shown_chain
    preview = Chain.starting_at(chains.algorithm, shown.checkpoint())
    preview.run_to(shown.position.decisions + 1)
    decision = preview.decision
    if decision is None or not decision.forceable_options:
        raise InputError(f"The next decision ({decision and decision.subject}) has no options to choose from.")
    if option not in decision.forceable_options:
        possible = [f"{row} ({decision.options[row]})" for row in decision.forceable_options]
        raise InputError(f"choose must be one of {', '.join(possible)}; not {option}.")
    description = f"forced '{decision.options[option]}' at '{decision.subject}'"
    forced = Intervention(shown.position.decisions, "choose", (option,), description)
    if chains.algorithm.one_pass:  # it has no earlier draws to keep apart from the later ones
        shown.history = replace(shown.history, interventions=(*shown.history.interventions, forced))
    else:
        intervene(chains, forced, shown.checkpoint())


def move_or_flip(chains: ChainSet, verb: str, item: int, component: int | None) -> None:
    """Move an item to a cluster, or flip whether it has a feature, in the shown chain.

    `verb` is 'move' or 'flip', and `component` is the id of the cluster or feature. A move to None starts a new
    cluster.
    """
    algorithm = chains.algorithm
    state = chains.shown_chain.current.state
    if algorithm.manual_edit != verb:
        needed = COMPONENTS_FOR_VERB[verb]
        raise InputError(f"To {verb} by hand needs a Markov chain over {needed}, which this run is not.")
    item = checked_integer("item", item, 0, len(algorithm.data) - 1)
    in_use = algorithm.component_ids(state).tolist()
    of_item = algorithm.component_ids(state, item).tolist()
    new_cluster = min(set(range(len(in_use) + 1)) - set(in_use)) if verb == "move" else None  # the lowest free id
    component = checked_integer(algorithm.component_noun, new_cluster if component is None else component)
    if component not in (*in_use, new_cluster):
        raise InputError(
            f"There is no {algorithm.component_noun} {component}, counting from 0. Those in use are {in_use}."
        )
    if verb == "move" and component in of_item:
        return
    item_name = algorithm.data.item(item)
    component_name = f"{algorithm.component_noun} {component + 1}"
    if verb == "move":
        description = f"moved {item_name} to {component_name}"
    elif component in of_item:
        description = f"took {component_name} from {item_name}"
    else:
        description = f"gave {component_name} to {item_name}"
    edited = replace(chains.shown_chain.checkpoint(), latent_state=algorithm.after_manual_edit(state, item, component))
    intervene(chains, Intervention(chains.position.decisions, verb, (item, component), description), edited)


def intervene(chains: ChainSet, intervention: Intervention, start: Checkpoint) -> None:
    """Record the user's intervention, and continue the displayed chain from the checkpoint `start`.

    All the chains begin a new segment of history, so that earlier draws are kept apart from later ones.
    """
    restarted = [Chain.starting_at(chains.algorithm, chain.checkpoint()) for chain in chains]
    restarted[chains.shown] = Chain.starting_at(chains.algorithm, start, intervention)
    chains.begin_segment(chains.setup, restarted)

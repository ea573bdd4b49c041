"""Explains a feature sampler's last step to the user in a table and sentences, from the numbers that it recorded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.errors import plural
from cogsim.models.base import decisions
from cogsim.parts.hyperparameters import Hyperparameter

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

# What an item did with a feature, by its cell of Z before the step and after it.
CELL_VERBS = {(0, 0): "still lacks", (0, 1): "took", (1, 0): "dropped", (1, 1): "kept"}


class ExplainedSampler(Protocol):
    """The attributes of a `FeatureSampler` that are needed to explain its steps. That class cannot be imported here."""

    data: Table
    noun: str  # for an item, such as "image"
    component_noun: str  # for a feature, such as "aspect"
    hyperparameters: Sequence[Hyperparameter]

    def cell_legend(self, others: str) -> str: ...

    def rate_of_new_features(self) -> str: ...


def explain(record: "DecisionRecord", sampler: ExplainedSampler) -> Decision:
    """Explain the sampler's last step to the user, from the `record` of it that the compiled code kept.

    This covers the moves that all feature samplers share. A sampler with further moves explains those itself.
    """
    step = decisions.step_info(record)
    if step.move == compiled.priors.ibp.RESAMPLE_CELL:
        return explain_cell(record, sampler)
    if step.move == compiled.priors.ibp.RESAMPLE_SINGLETONS:
        return explain_singletons(record, sampler)
    if step.move == compiled.priors.ibp.BIRTH_OR_DEATH:
        return explain_birth_or_death(record, sampler)
    if step.move == compiled.priors.ibp.RESAMPLE_PARAMETERS:
        return explain_new_image(record)
    if step.move == compiled.priors.ibp.RECOMBINE:
        return explain_recombination(record, sampler.component_noun)
    if step.move == compiled.priors.ibp.FROM_RESIDUALS:
        return explain_move_from_residuals(record, sampler.noun)
    if step.move == compiled.priors.ibp.SPLIT_MERGE:
        return explain_split_or_merge(record, sampler.component_noun)
    if step.move == compiled.priors.ibp.GROW_FEATURE:
        return explain_growth(record, sampler.noun)
    if step.move == compiled.priors.ibp.REPLACE_SINGLETON:
        return explain_replacement(record, sampler)
    if step.move == compiled.priors.ibp.LEARN:
        return decisions.explain_slice_sampling(record, sampler.hyperparameters[step.hyperparameter])
    return decisions.explain_sweep_cut_short()


def explain_cell(record: "DecisionRecord", sampler: ExplainedSampler) -> Decision:
    """Explain the Gibbs step that decided whether one item owns one feature."""
    step = decisions.step_info(record)
    feature = f"{sampler.component_noun} {step.feature + 1}"
    verb = CELL_VERBS[step.previous, step.chosen]
    return decisions.explain_gibbs_step(
        record,
        f"Does {sampler.data.item(step.item, sampler.noun)} have {feature}?",
        ("lacks it", "has it"),
        f"It {verb} {feature}.",
        legend=sampler.cell_legend(plural(step.count, "other owner")),
        groups=(None, step.feature),
        items=(step.item,),
        features=(step.feature,),
    )


def explain_singletons(record: "DecisionRecord", sampler: ExplainedSampler) -> Decision:
    """Explain the Gibbs step that drew how many features an item owns that no other item does."""
    step = decisions.step_info(record)
    rate = sampler.rate_of_new_features()
    return decisions.explain_gibbs_step(
        record,
        f"New features for {sampler.data.item(step.item, sampler.noun)}",
        [f"{count} new" for count in range(step.options)],
        f"It has {plural(step.chosen, 'feature')} of its own; it had {step.previous}.",
        legend=f"Features that no other item owns. Prior: Poisson({rate}). Likelihood: with their images summed out.",
        items=(step.item,),
    )


def explain_birth_or_death(record: "DecisionRecord", sampler: ExplainedSampler) -> Decision:
    """Explain a proposal to add or delete a feature that just one item owns, or just two."""
    step = decisions.step_info(record)
    noun = sampler.component_noun
    items = (step.item,) if step.item == step.second_item else (step.item, step.second_item)
    names = " and ".join(sampler.data.item(item, sampler.noun) for item in items)
    if step.feature < 0:
        return decisions.explain_without_options(
            f"Delete one of the {noun}s of just {names}?", "There is none.", items=items
        )
    if step.is_birth:
        verb, subject = "add", f"A new {noun} for just {names}?"
    else:
        verb, subject = "delete", f"Delete {noun} {step.feature + 1}, of just {names}?"
    return decisions.explain_metropolis_step(record, subject, verb, items=items, features=(step.feature,))


def explain_move_from_residuals(record: "DecisionRecord", noun: str) -> Decision:
    """Explain a proposal to add a feature that the residuals suggest, or to delete one. `noun` is for an item."""
    step = decisions.step_info(record)
    if step.feature < 0:
        return decisions.explain_without_options(
            "Add or delete a feature, by the residuals?",
            "Not in this sweep. Only some sweeps propose it, and the first few never do.",
        )
    if not step.count:
        return decisions.explain_without_options("Add a feature for what is unexplained?", f"No {noun} would own it.")
    owners = plural(step.count, noun)
    if step.is_birth:
        verb, subject = "add", f"Add a feature for what is unexplained in {owners}?"
    else:
        verb, subject = "delete", f"Delete feature {step.feature + 1}, of {owners}?"
    return decisions.explain_metropolis_step(record, subject, verb, features=(step.feature,))


def explain_growth(record: "DecisionRecord", noun: str) -> Decision:
    """Explain a proposal to grow a new feature item by item, or to delete one. `noun` is for an item."""
    step = decisions.step_info(record)
    if step.feature < 0:
        return decisions.explain_without_options("Delete a feature?", "There is none.")
    owners = plural(step.count, noun)
    if step.is_birth:
        verb, subject = "add", f"Add a feature that was grown over {owners}?"
    else:
        verb, subject = "delete", f"Delete feature {step.feature + 1}, of {owners}?"
    return decisions.explain_metropolis_step(record, subject, verb, features=(step.feature,))


def explain_replacement(record: "DecisionRecord", sampler: ExplainedSampler) -> Decision:
    """Explain a proposal to replace a feature that only one item owns by shared ones, or the reverse."""
    step = decisions.step_info(record)
    if not step.options:
        return decisions.explain_without_options(
            f"Replace a feature that only one {sampler.noun} has?", "There is none."
        )
    name, shared = sampler.data.item(step.item, sampler.noun), plural(step.count, "shared feature")
    if step.is_birth:
        subject = f"Give {name} a feature of its own, and redraw {shared}?"
    else:
        subject = f"Take feature {step.feature + 1} from {name}, its only owner, and offer it {shared}?"
    return decisions.explain_metropolis_step(record, subject, "replace", items=(step.item,), features=(step.feature,))


def explain_split_or_merge(record: "DecisionRecord", noun: str) -> Decision:
    """Explain a proposal to split a new feature off its partners, or to merge one into them."""
    step = decisions.step_info(record)
    if not step.options:
        subject = f"Split off a new {noun}?" if step.is_birth else f"Merge one {noun} into others?"
        reason = f"Too few {noun}s share their owners in the way that the move needs, so nothing changed."
        return decisions.explain_without_options(subject, reason)
    partners = f"{noun} {step.second_feature + 1}"
    if step.count > 1:
        partners += f" and {plural(step.count - 1, 'other')}"
    if step.is_birth:
        verb, subject = "split", f"Split a new {noun} off {partners}?"
    else:
        verb, subject = "merge", f"Merge {noun} {step.feature + 1} into {partners}?"
    features = step.feature, step.second_feature
    decision = decisions.explain_metropolis_step(
        record, subject, verb, features=features, split=bool(step.is_birth and step.chosen)
    )
    effect = "The new one would take over part of them." if step.is_birth else "They would take over what it explains."
    return replace(decision, outcome=f"{effect} {decision.outcome}")


def explain_new_image(record: "DecisionRecord") -> Decision:
    """Explain the resampling of one feature's image, by the log prior and log likelihood before it and after."""
    step = decisions.step_info(record)
    return Decision(
        f"Redraw the image of feature {step.feature + 1}",
        ("before", "after"),
        ("log prior", "log fit"),
        record.table[:2, :2].copy(),
        1,
        f"Each pixel was drawn given the feature's {plural(step.count, 'owner')}.",
        legend="Prior: of all feature images. Likelihood: of all the data.",
        features=(step.feature,),
    )


def explain_recombination(record: "DecisionRecord", noun: str) -> Decision:
    """Explain a proposal to change whole features, such as to split one. `noun` is the model's word for a feature.

    compiled/moves/feature_recombination.py describes the five kinds of proposal.
    """
    step = decisions.step_info(record)
    if step.feature < 0:
        return decisions.explain_without_options(
            f"Recombine {noun}s?", f"There are too few {noun}s for the move that was drawn."
        )
    feature = f"{noun} {step.feature + 1}"
    partners = [k for k in (step.second_feature, step.third_feature) if k >= 0]
    numbers = " and ".join(str(k + 1) for k in partners)
    others = f"{noun}s {numbers}" if len(partners) > 1 else f"{noun} {numbers}"
    if step.kind == compiled.moves.feature_recombination.EXTRACT:
        verb = "extract" if partners else "add"
        subject = f"Extract a new {noun} from {others}?" if partners else f"Add a new {noun}?"
        effect = "Some of the owners would take the new one instead."
    elif step.kind == compiled.moves.feature_recombination.DISSOLVE:
        verb = "dissolve" if partners else "delete"
        subject = f"Dissolve {feature} into {others}?" if partners else f"Delete {feature}?"
        effect = f"Its owners would take {others} instead, so none may be an owner already."
    elif step.kind == compiled.moves.feature_recombination.DETACH:
        verb = "detach"
        subject = f"Detach a new {noun} from {others}?"
        effect = "Some of the owners would take the new one as well."
    elif step.kind == compiled.moves.feature_recombination.ABSORB:
        verb = "absorb"
        subject = f"Absorb {feature} into {others}?"
        effect = f"Its owners would do without it, so each must already own {'one of ' * (len(partners) > 1)}{others}."
    else:
        verb = "flip"
        subject = f"Flip {others} for the owners of {feature}?"
        effect = f"Those that have {others} would drop it, and the rest would take it."
    effect = f"{effect} " if partners else ""
    features = (step.feature, *partners)
    if not step.options:
        return decisions.explain_without_options(
            subject, f"{effect}The present owners do not allow that, so nothing changed.", features=features
        )
    is_accepted_split = verb in ("extract", "detach") and bool(partners) and bool(step.chosen)
    decision = decisions.explain_metropolis_step(record, subject, verb, features=features, split=is_accepted_split)
    return replace(decision, outcome=effect + decision.outcome)

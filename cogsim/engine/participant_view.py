"""The view of a participant's responses over what a fitted model expects of them, which every model shares.

The model's predictions go through its fitted response rule, so that they are on the scale of the responses.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.params import Params, changes_in_words
from cogsim.engine.participant import ModelFit, Participant
from cogsim.engine.protocol import ModelView, Scene
from cogsim.engine.response_rules import RULES
from cogsim.engine.summary import Summary
from cogsim.errors import InputError, plural
from cogsim.figures.figure import Axis, Figure, integer_ticks, named_ticks, padded_limits
from cogsim.figures.marks import Line, Mark, Points, Tone
from cogsim.figures.view_options import ViewOptions

PARTICIPANT_VIEW = "participant"
CORRECT = "correct"
# The titles of the view's choices.
PLOTTED, BLOCK_SIZE, STIMULI = "Responses", "Responses in a block", "Stimuli"
BLOCK_SIZES = (1, 2, 4, 5, 8, 10, 16, 20, 25, 32, 50, 100, 200, 500)
MAX_BLOCKS_OF_CHOICES = 12  # unless the user chooses smaller blocks
MIN_BLOCK_OF_CHOICES = 4
# The tone of the responses to each stimulus, and whether they are hollow. More stimuli than this are not kept apart.
POINT_STYLES: tuple[tuple[Tone, bool], ...] = (("ink", False), ("ink", True), ("muted", False), ("muted", True))


class Quantity(NamedTuple):
    """Something that can be plotted, for each response that was given. NaN leaves a response out."""

    label: str
    observed: np.ndarray
    expected: np.ndarray


@dataclass(frozen=True)
class Series:
    """The responses that are plotted together, such as those to one cue, with the model's expectations of them."""

    label: str
    x: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    rows: np.ndarray | None = None  # the trial that each point stands for, unless the points are means


class Layout(NamedTuple):
    """The responses as they are set out along the horizontal axis."""

    x: Axis
    series: Sequence[Series]
    caption: str
    choices: Mapping[str, tuple[str, ...]]  # what the user may choose about it
    background: Sequence[Mark] = ()


def view_of(participant: Participant, params: Params) -> ModelView:
    """Return the view for a run of one of the participant's fitted models, which now has these parameters."""
    return ModelView(PARTICIPANT_VIEW, "Participant's responses", partial(draw, participant, params))


def draw(participant: Participant, params: Params, scene: Scene[Any, Any]) -> Figure:
    """Draw the responses as points and the model's expectations as a line, over all the trials or items."""
    responses, fit = participant.responses, participant.fit_named(participant.own_fit)
    (column,) = responses.columns_with("response")
    rows = np.flatnonzero(~np.isnan(responses.values[:, column]))
    if not len(rows):
        raise InputError("The participant gave no response in this condition.")
    check_order_of_trials(fit, params)
    trials = scene.algorithm.data if fit.predictions is None else None
    predictions = trial_predictions(scene, fit, len(responses))[rows] if fit.predictions is None else fit.predictions
    quantities = quantities_of(responses, rows, fit, expected_responses(fit, predictions), trials)
    plotted = scene.options.chosen(PLOTTED, quantities)
    quantity = quantities[plotted]
    if items := responses.columns_with("item"):
        layout = by_item(quantity, [responses.text(row, items[0]) for row in rows.tolist()])
    else:
        by_stimulus = responses_by_stimulus(trials, rows) if trials is not None and plotted != CORRECT else {}
        layout = in_order(quantity, rows, by_stimulus, scene.options, bool(fit.codes), are_trials=trials is not None)
    observed_range = (-0.04, 1.04) if fit.codes else padded_limits(quantity.observed, 0.05)
    expected = np.concatenate([each.expected for each in layout.series])
    y = Axis(quantity.label, padded_limits(expected, 0.05, observed_range))
    marks = [*layout.background, *model_marks(layout.series, fit), *response_points(layout.series)]
    if trials is not None:
        marks += current_trial_line(scene, *observed_range)
    sentences = [title_of(participant), layout.caption, *sentences_on_model(fit, params, scene.algorithm.random)]
    choices = {PLOTTED: tuple(quantities), **layout.choices}
    return Figure(
        "Responses and fits",
        layout.x,
        y,
        marks,
        ". ".join(filter(None, sentences)),
        names=() if trials is None else trials.row_names,
        choices={title: offered for title, offered in choices.items() if len(offered) > 1},
    )


def check_order_of_trials(fit: ModelFit, params: Params) -> None:
    """Raise InputError if the run has been made to shuffle or repeat the trials otherwise than in the fit."""
    for spec in filter(None, [params.spec_for("seeds order"), params.spec_for("counts blocks")]):
        if fit.predictions is None and dict(params)[spec.name] != fit.params[spec.name]:
            raise InputError(
                f"These are no longer the trials that the participant responded to. Set {spec.name} back to "
                f"{fit.params[spec.name]}."
            )


def title_of(participant: Participant) -> str:
    """Return whose responses these are, such as 'Participant 3, problem 2'."""
    responses = participant.responses
    conditions = [f"{responses.column_names[at]} {responses.text(0, at)}" for at in responses.columns_with("condition")]
    return ", ".join(filter(None, [participant.label, *conditions]))


def sentences_on_model(fit: ModelFit, params: Params, is_random: bool) -> list[str]:
    """Say what the model's line is, and how it differs from what was fitted, if it does."""
    if fit.predictions is not None:
        return ["Lines are expected responses as fitted, and do not follow the run"]
    sentences = ["Lines are expected responses"]
    if changes := changes_in_words(params, params.parse(fit.params)):
        sentences.append(f"Changed since the fit: {changes}")
    if is_random:
        sentences.append("One simulated learner is shown")
    return sentences


def foreseen_in(summary: Summary | None) -> str:
    """Return the name of the result that has what was expected before each trial's feedback, or "" if there is none."""
    return next((key for key, result in summary.results.items() if result.foreseen), "") if summary else ""


def trial_predictions(scene: Scene[Any, Any], fit: ModelFit, trial_count: int) -> np.ndarray:
    """Return the run's prediction on every trial, in the form that the fit's response rule takes.

    The trials that the run has yet to reach have what it will predict, if the user forces no choice.
    """

    def by_option(summary: Summary | None) -> np.ndarray:
        if summary is None or not (key := foreseen_in(summary)):
            raise InputError("With these parameters, the model does not respond to each trial before its feedback.")
        value = summary[key]
        if len(fit.options) == 1 and not isinstance(value, Mapping):
            return np.reshape(value, (-1, 1))
        if not isinstance(value, Mapping):
            names = (summary.results[key].columns or ("", 0))[1]
            labels = range(names, names + len(fit.options)) if isinstance(names, int) else names
            value = dict(zip(map(str, labels), np.transpose(value), strict=False))
        never_met = np.zeros(len(next(iter(value.values()))))
        return np.column_stack([value.get(option, never_met) for option in fit.options])

    so_far = by_option(scene.summary)
    if len(scene.algorithm.data) != trial_count:
        raise InputError(
            f"The run now has {plural(len(scene.algorithm.data), 'trial')}, but the participant had {trial_count:,}."
        )
    if len(so_far) < trial_count:
        so_far = np.vstack([so_far, by_option(scene.summarise_at_end())[len(so_far) :]])
    return so_far if fit.codes else so_far[:, [fit.level]]


def expected_responses(fit: ModelFit, predictions: np.ndarray) -> np.ndarray:
    """Return the probability of each option for each choice, or the mean of each rating in a single column."""
    return RULES[fit.rule].expected(predictions, fit.rule_params)


def quantities_of(
    responses: Table, rows: np.ndarray, fit: ModelFit, expected: np.ndarray, trials: Table | None
) -> dict[str, Quantity]:
    """Return what can be plotted of the responses in these rows, by name, beginning with what is usually wanted.

    That is the rating itself or, for choices, whether each was correct and whether it was of each option.
    """
    (column,) = responses.columns_with("response")
    heading = responses.column_names[column]
    if not fit.codes:
        return {heading: Quantity(heading, responses.values[rows, column], expected[:, 0])}
    codes = dict(fit.codes)
    chosen = np.array([codes[responses.text(row, column)] for row in rows])
    if len(fit.options) == 1:
        named = {1: next((text for text, code in fit.codes if code == 1), "the one predicted")}
    else:
        named = {code: fit.options[code] for code in (fit.level, *range(len(fit.options)))}
    quantities = {
        f"{heading} = {name}": Quantity(f"P({heading} = {name})", 1.0 * (chosen == code), expected[:, code])
        for code, name in named.items()
    }
    if trials is None or trials.label is None or len(fit.options) == 1:
        return quantities
    index_of = {option: index for index, option in enumerate(fit.options)}
    labels = np.array([index_of.get(trials.text(row, trials.label), -1) for row in rows])
    is_correct = np.where(labels < 0, np.nan, chosen == labels)
    correct = {CORRECT: Quantity("P(correct)", is_correct, expected[np.arange(len(rows)), labels])}
    return correct | quantities if np.mean(labels >= 0) >= 0.5 else quantities | (correct if max(labels) >= 0 else {})


def responses_by_stimulus(trials: Table, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Return a label and a mask of these rows for each distinct stimulus, or nothing unless there are just a few."""
    columns = [index for index in trials.columns_with("stimulus") if len(np.unique(trials.values[rows, index])) > 1]
    names = np.array([", ".join(f"{trials.column_names[at]} {trials.text(row, at)}" for at in columns) for row in rows])
    distinct = np.unique(names).tolist()
    return (
        {f"responses to {name}": names == name for name in distinct} if 1 < len(distinct) <= len(POINT_STYLES) else {}
    )


def block_sizes(count: int, are_choices: bool) -> tuple[str, ...]:
    """Return the sizes of block to offer for this many responses, with the usual one first.

    Ratings are shown one by one. Choices are hard to read in that way, so they are averaged.
    """
    sizes = [size for size in BLOCK_SIZES if size <= max(count // 2, 1)]
    enough = [size for size in sizes if size >= max(count / MAX_BLOCKS_OF_CHOICES, MIN_BLOCK_OF_CHOICES)]
    usual = (enough or sizes[-1:])[0] if are_choices else 1
    return tuple(map(str, dict.fromkeys([usual, *sizes])))


def in_order(
    quantity: Quantity,
    rows: np.ndarray,
    by_stimulus: Mapping[str, np.ndarray],
    options: ViewOptions,
    are_choices: bool,
    are_trials: bool,
) -> Layout:
    """Lay out the responses in the order given, one by one or as the means of blocks, as the user has chosen.

    `rows` has the row of each response, and `are_trials` is whether those are also the rows of the run's trials.
    """
    together = {"all together": {"responses": np.ones(len(rows), dtype=bool)}}
    groupings = {"each apart": by_stimulus, **together} if by_stimulus else together
    groups = groupings[options.chosen(STIMULI, groupings)]
    sizes = block_sizes(len(rows) // len(groups), are_choices)
    size = int(options.chosen(BLOCK_SIZE, sizes))

    def in_blocks(label: str, is_in: np.ndarray, size: int) -> Series:
        kept = is_in & ~np.isnan(quantity.observed)
        blocks = np.arange(kept.sum()) // size
        x, observed, expected = (
            means_by(blocks, each[kept]) for each in (rows + 1, quantity.observed, quantity.expected)
        )
        return Series(label, x, observed, expected, rows[kept] if size == 1 and are_trials else None)

    series = [in_blocks(label, is_in, size) for label, is_in in groups.items()]
    x = Axis("trial" if are_trials else "response", (0, rows[-1] + 2), integer_ticks(1, int(rows[-1]) + 1))
    choices = {STIMULI: tuple(groupings), BLOCK_SIZE: sizes}
    if size == 1:
        return Layout(x, series, "", choices)
    single = in_blocks("single responses", np.ones(len(rows), dtype=bool), 1)
    points = Points(single.x, single.observed, items=single.rows, size=2, tone="muted", label=single.label)
    return Layout(x, series, f"Means of blocks of {size} responses", choices, [points])


def by_item(quantity: Quantity, items: Sequence[str]) -> Layout:
    """Lay out the mean response to each item, along an axis of their names."""
    places = {name: place for place, name in enumerate(dict.fromkeys(items))}
    groups = np.array([places[name] for name in items])
    means = means_by(groups, quantity.observed), means_by(groups, quantity.expected)
    x = Axis("item", (-0.5, len(places) - 0.5), named_ticks(list(places)))
    return Layout(x, [Series("responses", np.arange(len(places), dtype=float), *means)], "The mean for each item", {})


def means_by(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))


def model_marks(series: Sequence[Series], fit: ModelFit) -> list[Mark]:
    """Return the model's expectations as a line, with a break between one series and the next.

    If there are several series, each has small points that are filled or hollow as its responses are.
    """
    x = np.concatenate([np.r_[each.x, np.nan] for each in series])[:-1]
    y = np.concatenate([np.r_[each.expected, np.nan] for each in series])[:-1]
    points = [
        Points(each.x, each.expected, size=3, hollow=hollow, tone=0, layer=fit.name)
        for each, (_, hollow) in zip(series, POINT_STYLES, strict=False)
    ]
    meaning = "A line is the response that a model expects: its prediction, put through its fitted response rule."
    line = Line(x, y, width=1.6, tone=0, label="expected by the model", layer=fit.name, meaning=meaning)
    return [line, *(points if len(series) > 1 else [])]


def response_points(series: Sequence[Series]) -> list[Mark]:
    return [
        Points(each.x, each.observed, items=each.rows, hollow=hollow, tone=tone, label=each.label)
        for each, (tone, hollow) in zip(series, POINT_STYLES, strict=False)
    ]


def current_trial_line(scene: Scene[Any, Any], low: float, high: float) -> list[Mark]:
    """Return an upright line at the trial of the last decision, if that is to be pointed out."""
    if not len(scene.items):
        return []
    return [
        Line(np.full(2, scene.items[0] + 1.0), np.array([low, high]), dashed=True, tone="focus", label="this trial")
    ]

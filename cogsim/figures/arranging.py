"""Arranging the figures of a panel's several runs, in the same way on the board and in an exported figure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from cogsim.figures import comparing
from cogsim.figures.figure import NOT_CONVERGED, Figure

# How a panel shows its runs. With "", a distribution is overlaid, and anything else is side by side.
Arrangement = Literal["", "side by side", "overlaid", "difference"]
MAX_USUALLY_OVERLAID = 5  # more distributions than this are side by side, unless the user asks otherwise


class Arranged(NamedTuple):
    """Several runs' figures with shared scales and matched colours. Any `overlay` is shown in place of them."""

    figures: Sequence[Figure]
    labels: Sequence[str]
    colours: Sequence[dict[int, int]]  # for each run, the id whose colour each of its clusters has taken
    overlay: Figure | None = None
    arrangement: Arrangement = "side by side"  # the one that was used
    possible: tuple[Arrangement, ...] = ()  # empty if there is only one figure


def arrange(figures: Sequence[Figure], labels: Sequence[str], wanted: Arrangement) -> Arranged:
    """Arrange the figures of runs with these labels as is wanted or, if that is not possible, in the usual way."""
    if len(figures) < 2:
        return Arranged(figures, labels, [{} for _ in figures])
    colours = [{}, *(comparing.matching_colours(figure, figures[0]) for figure in figures[1:])]
    shared = comparing.on_shared_scales(comparing.in_one_order(list(map(comparing.recoloured, figures, colours))))
    possible = possible_arrangements(shared)
    is_best_overlaid = len(shared) <= MAX_USUALLY_OVERLAID and any(map(comparing.is_distribution, shared))
    usual: Arrangement = "overlaid" if is_best_overlaid else "side by side"
    arrangement = next(each for each in (wanted, usual, "side by side") if each in possible)
    overlay = None
    if arrangement == "difference":
        differences = [comparing.difference(each, shared[0], labels[0]) for each in shared[1:]]
        shared[1:] = comparing.on_shared_scales([each for each in differences if each])
        if shared[0].colour_key:
            labels = [labels[0], *(f"{label}  minus  {labels[0]}" for label in labels[1:])]
    elif arrangement == "overlaid":
        caption = merged_caption([figure.caption for figure in shared], labels)
        overlay = replace(comparing.overlaid(dict(zip(labels, shared, strict=True))), caption=caption)
    return Arranged(shared, labels, colours, overlay, arrangement, possible)


def possible_arrangements(figures: Sequence[Figure]) -> tuple[Arrangement, ...]:
    if comparing.can_be_overlaid(figures):
        return "side by side", "overlaid"
    return ("side by side", "difference") if comparing.can_be_subtracted(figures) else ("side by side",)


def merged_caption(captions: Sequence[str], labels: Sequence[str]) -> str:
    """Return one caption for several runs. A sentence that only some of them have is followed by their labels."""
    labels_by_sentence: dict[str, list[str]] = {}
    for caption, label in zip(captions, labels, strict=True):
        for sentence in filter(None, caption.split(". ")):
            labels_by_sentence.setdefault(sentence, []).append(label)
    warnings_first = sorted(labels_by_sentence.items(), key=lambda pair: not pair[0].startswith(NOT_CONVERGED))
    return ". ".join(
        sentence if len(whose) >= len(labels) else f"{sentence.removesuffix('.')} ({'; '.join(whose)})"
        for sentence, whose in warnings_first
    )

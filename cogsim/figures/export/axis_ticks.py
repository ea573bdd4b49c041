"""Choosing the ticks of an exported figure's axis, and writing their numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from cogsim.figures.export.typesetting import Typesetter
from cogsim.figures.figure import Axis, Ticks, is_number_at
from cogsim.figures.tick_labels import TickLabels, fit_x_labels, fit_y_labels

SIZES_OF_NAMES = (1, 0.9, 0.8, 0.68, 0.56)  # to try in turn, as multiples of the figure's font size
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MAX_INTERVALS = 7
MAX_DECADES_WITH_MINOR_TICKS = 6


class AxisTicks(NamedTuple):
    """The ticks of one axis as they are drawn, and the room that their labels take."""

    labels: TickLabels = TickLabels((), 0)
    depth: float = 0  # across the axis
    overhangs: tuple[float, float] = (0, 0)  # how far labels reach past the axis's first and second limits
    stride: int = 1  # above 1 if there is room for only every so-manyth name
    are_shortened: bool = False
    minor: Sequence[float] = ()  # the places of the small ticks that show a scale to be logarithmic


def fitted_ticks(
    axis: Axis, is_horizontal: bool, length: float, room: float, type_: Typesetter, are_chosen: bool = False
) -> AxisTicks:
    """Return the ticks for an axis of this length, in a panel with this much `room` across the axis.

    With `are_chosen`, the user has asked for the axis's ticks, so none is left out.
    """
    spacing = (5 if is_horizontal else 3) * type_.size
    if axis.ticks is None:
        choose = logarithmic_ticks if axis.is_log else linear_ticks
        axis = replace(
            axis, ticks=choose(min(axis.limits), max(axis.limits), int(np.clip(length / spacing, 2, MAX_INTERVALS)))
        )
    ticks = [(at, text) for at, text in axis.ticks or () if axis.contains(np.array(at))]
    if axis.is_log or (are_chosen and axis.is_scale):
        labels = TickLabels(ticks, type_.size)
    else:
        fit = fit_x_labels if is_horizontal else fit_y_labels
        labels = fit(replace(axis, ticks=ticks), length, room, [share * type_.size for share in SIZES_OF_NAMES])
    with_signs = [
        (at, text.replace("-", "−", 1) if at < 0 and is_number_at(at, text) else text) for at, text in labels.ticks
    ]
    blocks = [type_.block(text, labels.size) for _, text in with_signs]
    lies_along = is_horizontal and not labels.rotated
    overhangs = np.zeros(2)
    for (at, _), block in zip(with_signs, blocks, strict=True):
        share, reach = axis.share_along(at), (block.width if lies_along else block.height) / 2
        overhangs = np.maximum(overhangs, (reach - share * length, reach - (1 - share) * length))
    whole_texts = {text for _, text in ticks}
    return AxisTicks(
        labels._replace(ticks=with_signs),
        max((block.height if lies_along else block.width for block in blocks), default=0),
        (float(overhangs[0]), float(overhangs[1])),
        stride_between(ticks, labels.ticks) if axis.has_names and not axis.is_log else 1,
        any("…" in text and text not in whole_texts for _, text in labels.ticks),
        minor_ticks(*sorted(axis.limits)) if axis.is_log and not are_chosen else (),
    )


def minor_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    if len(powers) > MAX_DECADES_WITH_MINOR_TICKS:
        return []
    return [at for power in powers for multiple in range(1, 10) if low <= (at := multiple * 10.0**power) <= high]


def stride_between(every: Ticks, kept: Ticks) -> int:
    positions = [at for at, _ in every]
    return positions.index(kept[1][0]) if len(kept) > 1 else max(len(every), 1)


def linear_ticks(low: float, high: float, intervals: int) -> Ticks:
    """Return ticks at round numbers, all written with as many decimal places as their spacing needs."""
    values = np.array(MaxNLocator(intervals + 1, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(low, high))
    step = float(values[1] - values[0])
    values = np.round(values / step) * step + 0.0
    places = max(0, -math.floor(math.log10(step) + 1e-6))
    if places > 5 or step >= 1e5:
        digits = max(0, math.floor(math.log10(np.abs(values).max())) - math.floor(math.log10(step) + 1e-6))
        return [
            (at, f"{at:.{digits}e}".replace("e+0", "e").replace("e-0", "e-") if at else "0") for at in values.tolist()
        ]
    return [(at, f"{at:z.{places}f}") for at in values.tolist()]


def logarithmic_ticks(low: float, high: float, intervals: int) -> Ticks:
    """Return ticks at powers of ten or, if the axis has few of those, at 2 and 5 times them too."""
    decades = math.log10(high) - math.log10(low)
    if decades < 0.8:
        return linear_ticks(low, high, intervals)
    powers = range(math.floor(math.log10(low)), min(math.ceil(math.log10(high)), 307) + 1)
    multiples = (1, 2, 5) if 3 * decades <= intervals + 1 or decades < 2 else (1,)
    stride = max(1, math.ceil(decades / (intervals + 1)))
    is_plain = powers[0] >= -4 and powers[-1] <= 5
    return [
        (
            at,
            f"{at:g}"
            if is_plain
            else f"{f'{multiple}×' if multiple > 1 else ''}10{str(power).translate(SUPERSCRIPTS)}",
        )
        for power in powers
        for multiple in multiples
        if power % stride == 0 and (at := multiple * 10.0**power)
    ]

"""The views of the kernel search."""

import textwrap
from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Points, Text, padded_limits
from cogsim.figures.figure import round_step
from cogsim.figures.view_options import limited
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import line_segments, named_axis
from cogsim.models.functions.kernel_grammar import Product, base_kernels, formula_of, multiplied_out
from cogsim.models.functions.kernel_search_algorithm import KernelSearch
from cogsim.models.functions.kernel_search_state import KernelSearchState
from cogsim.models.functions.views.shared import credible_band, input_axis, input_grid, mean_and_band_figure

SearchScene = Scene[KernelSearch, KernelSearchState]
LINE_HEIGHT = 0.06  # of a line of text in the figure of the parts, as a fraction of the whole height
LINE_CHARACTERS = 60
POINTS_PER_CYCLE = 100


def points_to_draw(scene: SearchScene) -> int:
    """Return how many points a curve needs, so that even a pattern with sharp peaks is seen to repeat."""
    periods = [base.parameters["period"] for base in base_kernels(scene.state.best.kernel) if base.name == "Per"]
    cycles = scene.algorithm.fitter.span / min(periods, default=np.inf)
    return int(np.clip(max(2 * len(scene.algorithm.y), POINTS_PER_CYCLE * cycles), 300, 4000))


def function_figure(scene: SearchScene) -> Figure:
    """Plot the posterior mean and 95% band under the best kernel so far, within the data and beyond them."""
    fit = scene.state.best
    figure = mean_and_band_figure(scene, partial(scene.algorithm.predict, fit), points=points_to_draw(scene))
    # A fit that follows the points closely would hide them, so they are drawn last.
    marks = sorted(figure.marks, key=lambda mark: isinstance(mark, Points))
    caption = f"{scene.caption}: {formula_of(fit.kernel)}"
    return replace(figure, title="Fit and extrapolation", marks=marks, caption=caption)


def parts_figure(scene: SearchScene) -> Figure:
    """Plot the posterior mean and 95% band of each additive part, one above another, each under its sentence."""
    search, fit = scene.algorithm, scene.state.best
    parts = multiplied_out(fit.kernel)
    if not parts:
        words = "Noise alone has no parts." if scene.state.seen else "Step or Play, and the parts are drawn here."
        return replace(message_figure(words), title="Additive parts", caption=scene.caption)
    x = limited(input_axis(search), scene.options.x_limits)
    grid = input_grid(scene, points_to_draw(scene))
    means, sds = search.predict_parts(fit, grid[:, None])
    left, width = x.limits[0], x.limits[1] - x.limits[0]
    ends = [search.x.min(), search.x.max()]
    marks: list[Mark] = []
    # Each part has a row of height 1, with room for two lines of text at the top.
    line_height = min(LINE_HEIGHT * len(parts), 0.2)
    curve_height = 0.82 - 2.2 * line_height
    ticks = []
    lines: list[str] = []
    heights: list[float] = []
    for index, (part, sentence) in enumerate(zip(parts, search.describe_parts(fit), strict=True)):
        bottom = len(parts) - 1 - index + 0.08
        band = credible_band(grid, means[index], sds[index])
        low, high = padded_limits(np.r_[band.low, band.high], 0.01)
        height_of = partial(rescaled, old=(low, high), new=(bottom, bottom + curve_height))
        is_first = index == 0
        marks += [
            replace(
                band, low=height_of(band.low), high=height_of(band.high), label=band.label * is_first, layer=band.label
            ),
            Line(grid, height_of(means[index]), 1.2, tone="accent", label="mean" * is_first, layer="mean"),
            Line(
                *line_segments(ends, bottom, ends, bottom + curve_height),
                dashed=True,
                tone="muted",
                label="ends of the data" * is_first,
                layer="ends of the data",
            ),
        ]
        ticks += [(float(height_of(value)), as_text(value, 6)) for value in round_values(low, high, len(parts) <= 2)]
        wrapped = wrapped_in_two(f"{formula_of(Product(part))}: {sentence}")
        lines += wrapped
        heights += [bottom + curve_height + line_height * (len(wrapped) - line - 0.3) for line in range(len(wrapped))]
    starts = np.full(len(lines), left + 0.005 * width)
    marks.append(Text(starts, np.array(heights), lines, "right", (width, line_height)))
    y = Axis(f"part of {search.data.columns[search.output_column].name}", (0, len(parts)), sorted(ticks))
    return Figure("Additive parts", x, y, marks, f"{scene.caption}; each part has its own scale")


def rescaled(values: np.ndarray | float, old: tuple[float, float], new: tuple[float, float]) -> np.ndarray:
    """Map values linearly from one range to another."""
    return np.asarray(np.interp(values, old, new))


def round_values(low: float, high: float, has_room: bool) -> list[float]:
    """Return round numbers from `low` to `high` for the ticks of one part, or only the outer two if room is short."""
    step = round_step((high - low) / 5)
    values = [step * count for count in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)]
    return values if has_room else [values[0], values[-1]]


def wrapped_in_two(text: str) -> list[str]:
    """Return the text as one line if it is short, and otherwise as two."""
    width = LINE_CHARACTERS
    while len(lines := textwrap.wrap(text, width)) > 2:
        width += 4
    return lines


def path_figure(scene: SearchScene) -> Figure:
    """Plot the BIC of each round's candidates, one row for each round, and join the kernels that were kept.

    The first rounds gain far more than the last, so the axis shows the log of 1 + the BIC's excess over the lowest.
    """
    search, state = scene.algorithm, scene.state
    kept = np.array([search.fitter.bic(fit) for fit in state.path])
    rounds, tried = state.tried.T
    lowest = np.r_[kept, tried].min()
    kept_x, tried_x = np.log10(1 + kept - lowest), np.log10(1 + tried - lowest)
    right = max(np.r_[kept_x, tried_x].max(), 1.0)
    rows = np.arange(len(kept), dtype=float)
    scores = [f"{formula_of(fit.kernel)}: BIC {search.bic(fit):.1f}" for fit in state.path]
    marks: list[Mark] = [
        Points(tried_x, rounds, size=4, tone="muted", label="tried"),
        Line(kept_x, rows, 1.2, tone="accent"),
        Points(kept_x, rows, size=8, tone="accent", label="kept", hover_texts=scores),
    ]
    excesses = [excess for excess in (0, 10, 100, 1000, 10_000, 100_000) if np.log10(1 + excess) <= 1.05 * right]
    ticks = [(float(np.log10(1 + excess)), str(excess)) for excess in excesses]
    x = Axis("BIC above the lowest (log scale)", (-0.05 * right, 1.05 * right), ticks)
    names = [formula_of(fit.kernel) for fit in state.path] + ["none kept"] * (state.seen == len(kept))
    y = named_axis("kernel after each round", names, downward=True)
    return Figure("Path of the search", x, y, marks, f"{scene.caption}: BIC {search.bic(state.best):.1f}")

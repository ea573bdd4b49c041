"""The edits to a figure that touch several panels at once, or that need a panel to be drawn."""

from dataclasses import replace

from cogsim.figures.arranging import Arrangement
from cogsim.figures.composition import Composition, FigurePanel, panels_of_view
from cogsim.figures.layers import Layers
from cogsim.figures.plots import LEGEND, panels_comparing, plots_of
from cogsim.figures.view_options import Limits


def sharing_axis(figure: Composition, index: int, side: str) -> list[int]:
    """Return the indices of the panels that share this panel's 'x' or 'y' axis, with its own among them."""
    axes = [getattr(plot.figure, side) for plot in plots_of(figure)]
    is_shared = getattr(figure, f"share_{side}")
    return [other for other, axis in enumerate(axes) if other == index or (is_shared and axis == axes[index])]


def with_axis_style(figure: Composition, index: int, side: str, **changes: object) -> Composition:
    """Return the figure with these changes to the style of one axis, in every panel that shares it."""
    return figure.with_styles(sharing_axis(figure, index, side), lambda style: style.changed(**changes))


def with_words(figure: Composition, index: int, role: str, text: str | None) -> Composition:
    """Return the figure with other words as a panel's 'title', 'xlabel' or the like. None resets them."""
    if role in ("xlabel", "ylabel"):
        return with_axis_style(figure, index, role[0], **{role: text})
    panels = [index]
    if role == "keylabel" and figure.share_legend:
        labels = [plot.words[role] for plot in plots_of(figure)]
        panels = [other for other, label in enumerate(labels) if other == index or (label and label == labels[index])]
    return figure.with_styles(panels, lambda style: style.changed(**{role: text}))


def with_legend_text(figure: Composition, index: int | None, old: str, new: str | None) -> Composition:
    """Return the figure with another text in one panel's legend or, with None, in all. None as the text resets it."""
    for at, (panel, plot) in enumerate(zip(figure.panels, plots_of(figure), strict=True)):
        renamed = {label: label if new is None else new for label, text in plot.legend_texts.items() if text == old}
        if renamed and index in (at, None):
            style = panel.style.changed(legend=dict(panel.style.legend) | renamed)
            figure = figure.with_panel(at, replace(panel, style=style))
    return figure


def with_limits(figure: Composition, index: int, side: str, limits: Limits | None) -> Composition:
    for each in sharing_axis(figure, index, side):
        panel = figure.panels[each]
        options = replace(panel.options, x_limits=limits) if side == "x" else replace(panel.options, y_limits=limits)
        figure = figure.with_panel(each, replace(panel, options=options))
    return figure


def with_comparison_replaced(figure: Composition, index: int, new: list[FigurePanel]) -> Composition:
    """Return the figure with these panels in place of one, and of any others that show the same comparison."""
    old = figure.panels[index]
    is_replaced = [
        at == index or (len(old.shown) > 1 and (each.shown, each.arrangement) == (old.shown, old.arrangement))
        for at, each in enumerate(figure.panels)
    ]
    first = is_replaced.index(True)
    others = [panel for panel, gone in zip(figure.panels, is_replaced, strict=True) if not gone]
    return figure.with_panels([*others[:first], *new, *others[first:]])


def with_view(figure: Composition, index: int, view: str) -> Composition:
    """Return the figure with a panel showing another view of the same runs. The panel's edits are dropped."""
    old = figure.panels[index]
    if any(each.label for each in old.shown):
        new = panels_comparing([each._replace(view=view) for each in old.shown], "")
    else:
        new = panels_of_view(old.own.source, view, old.row_in_view)
    return with_comparison_replaced(figure, index, [replace(panel, span=old.span) for panel in new])


def with_arrangement(figure: Composition, index: int, arrangement: Arrangement) -> Composition:
    old = figure.panels[index]
    like = FigurePanel(old.shown, options=old.options, row_in_view=old.row_in_view)
    return with_comparison_replaced(figure, index, panels_comparing(old.shown, arrangement, like))


def without_observations(panel: FigurePanel, index: int) -> FigurePanel:
    """Return the panel without one table of people's data, or the choices for its series, which may name people."""
    kept = (*panel.observations[:index], *panel.observations[index + 1 :])
    gone = {*panel.observations[index].series_labels}.difference(*(each.series_labels for each in kept))
    return replace(panel, observations=kept).with_layers_renamed(dict.fromkeys(gone))


def with_style_for_all(figure: Composition, index: int) -> Composition:
    """Return the figure with one panel's layers and legend copied to every panel that has layers of the same names."""
    model = figure.panels[index]
    layers = [{*Layers(plot.unedited).with_their_marks, LEGEND} for plot in plots_of(figure)]
    panels = []
    for panel, own in zip(figure.panels, layers, strict=True):
        shared = own & layers[index]
        hidden = {name for name in panel.options.hidden if name not in shared} | (shared & {*model.options.hidden})
        merged = {
            field: {name: each for name, each in getattr(panel.style, field) if name not in shared}
            | {name: each for name, each in getattr(model.style, field) if name in shared}
            for field in ("layers", "legend")
        }
        options = replace(panel.options, hidden=tuple(sorted(hidden)))
        panels.append(replace(panel, options=options, style=panel.style.changed(**merged)))
    return figure.with_panels(panels)

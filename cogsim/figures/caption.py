"""A draft of the caption that a manuscript gives a figure."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from cogsim.errors import plural
from cogsim.figures.composition import Composition
from cogsim.figures.marks import Matrix
from cogsim.figures.plots import Plot


def drafted_caption(composition: Composition, plots: Sequence[Plot]) -> str:
    """Return a caption that says what each panel shows, what its bands mean and how many draws lie behind it.

    A sentence that holds for several panels is given once, with their letters, after the last of them. One that names
    their model comes before the first.
    """
    described = [list(dict.fromkeys(filter(None, sentences_about(plot)))) for plot in plots]
    if len(plots) == 1:
        return " ".join(filter(None, [as_sentence(composition.title), heading_of(plots[0]), *described[0]]))
    panels_by_sentence: dict[str, tuple[int, ...]] = {}
    for index, sentences in enumerate(described):
        for sentence in sentences:
            panels_by_sentence[sentence] = (*panels_by_sentence.get(sentence, ()), index)
    models = {as_sentence(drawing.about) for plot in plots for drawing in plot.drawings}
    shared = [(panels, sentence) for sentence, panels in panels_by_sentence.items() if len(panels) > 1]
    in_order = []
    for index, (plot, sentences) in enumerate(zip(plots, described, strict=True)):
        in_order += [(panels, each) for panels, each in shared if each in models and panels[0] == index]
        in_order += [((index,), heading_of(plot))]
        in_order += [((index,), each) for each in sentences if len(panels_by_sentence[each]) == 1]
        in_order += sorted(
            ((panels, each) for panels, each in shared if each not in models and panels[-1] == index), key=itemgetter(0)
        )
    parts = [as_sentence(composition.title)]
    for panels, group in groupby(in_order, key=itemgetter(0)):
        parts += [panels_in_words(composition, panels), *(sentence for _, sentence in group)]
    return " ".join(filter(None, parts))


def panels_in_words(composition: Composition, panels: Sequence[int]) -> str:
    """Return the words that begin what is said of these panels: their letters or, if they have none, their numbers."""
    if len(panels) == len(composition.panels):
        return "All panels:"
    if composition.letters:
        return f"({', '.join(map(composition.letter_of, panels))})"
    return f"{'Panels' if panels[1:] else 'Panel'} {', '.join(str(index + 1) for index in panels)}:"


def heading_of(plot: Plot) -> str:
    """Return a panel's title, with what is plotted against what, unless it is a matrix or the labels are letters."""
    figure, view_title = plot.figure, plot.drawings[0].figure.title
    parts = [figure.title or plot.unedited.title]
    if view_title != plot.unedited.title:  # the panel's title says only which run it is
        parts.append(view_title)
    is_matrix = any(isinstance(mark, Matrix) and mark.extent is None for mark in figure.marks)
    if min(len(figure.x.label), len(figure.y.label)) > 1 and not is_matrix:
        parts[-1] += f"{': ' if parts[-1] else ''}{figure.y.label} against {figure.x.label}"
    return " ".join(map(as_sentence, filter(None, parts)))


def sentences_about(plot: Plot) -> list[str]:
    """Return what there is to say of a panel. That includes the view's own subtitle, even if it is not shown."""
    key = plot.words["keylabel"]
    draws = sorted({drawing.draws for drawing in plot.drawings} - {0})
    each = " from each run" if len(plot.drawings) > 1 else ""
    sentences = [
        *(drawing.about for drawing in plot.drawings),
        f"Shade gives {key}" if key else "",
        *(mark.meaning for mark in plot.figure.marks),
        plot.unedited.caption,
        f"Based on {'at least ' if len(draws) > 1 else ''}{plural(draws[0], 'draw')}{each}" if draws else "",
    ]
    return list(map(as_sentence, sentences))


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."

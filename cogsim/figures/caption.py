"""A draft of the caption that a manuscript gives a figure."""

from collections.abc import Sequence

from cogsim.errors import plural
from cogsim.figures.composition import Composition
from cogsim.figures.plots import Plot


def drafted_caption(composition: Composition, plots: Sequence[Plot]) -> str:
    """Return a caption that says what each panel shows, what its bands mean and how many draws lie behind it.

    A sentence that holds for several panels is given once, after the rest, with their letters.
    """
    described = [list(dict.fromkeys(filter(None, sentences_about(plot)))) for plot in plots]
    if len(plots) == 1:
        return " ".join(filter(None, [as_sentence(composition.title), heading_of(plots[0]), *described[0]]))
    letters_by_sentence: dict[str, list[str]] = {}
    for index, sentences in enumerate(described):
        for sentence in sentences:
            letters_by_sentence.setdefault(sentence, []).append(composition.name_of(index))
    parts = [as_sentence(composition.title)]
    for index, (plot, sentences) in enumerate(zip(plots, described, strict=True)):
        own = [sentence for sentence in sentences if len(letters_by_sentence[sentence]) == 1]
        parts += [f"({composition.name_of(index)})", heading_of(plot), *own]
    last_letters: list[str] = []
    for sentence, letters in sorted(letters_by_sentence.items(), key=lambda pair: (len(pair[1]), pair[1])):
        if len(letters) > 1:
            whose = "All panels:" if len(letters) == len(plots) else f"({', '.join(letters)})"
            parts += [sentence] if letters == last_letters else [whose, sentence]
            last_letters = letters
    return " ".join(filter(None, parts))


def heading_of(plot: Plot) -> str:
    return as_sentence(plot.figure.title or plot.unedited.title)


def sentences_about(plot: Plot) -> list[str]:
    """Return what there is to say of a panel. That includes the view's own subtitle, even if it is not shown."""
    figure = plot.figure
    what = plot.drawings[0].figure.title
    axes = f"{figure.y.label} against {figure.x.label}" if figure.x.label and figure.y.label else ""
    if what != plot.unedited.title:  # the panel's title says only which run it is
        axes = f"{what}: {axes}" if axes else what
    elif axes:
        axes = f"The plot shows {axes}"
    key = plot.words["keylabel"]
    draws = sorted({drawing.draws for drawing in plot.drawings} - {0})
    each = " from each run" if len(plot.drawings) > 1 else ""
    sentences = [
        axes,
        f"Shade gives {key}" if key else "",
        *(drawing.about for drawing in plot.drawings),
        *(mark.meaning for mark in figure.marks),
        plot.unedited.caption,
        f"Based on {'at least ' if len(draws) > 1 else ''}{plural(draws[0], 'draw')}{each}" if draws else "",
    ]
    return list(map(as_sentence, sentences))


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."

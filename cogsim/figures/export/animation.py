"""Saving a composed figure as an animated GIF, in which each of its runs goes through its own history."""

import io
from dataclasses import replace

from cogsim import progress
from cogsim.errors import InputError
from cogsim.figures.composition import Composition
from cogsim.figures.plots import page_of
from cogsim.files import AnyPath, replacing

FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 350, 1800
USUAL_FRAMES, MAX_FRAMES = 30, 300
GIF_DPI = 130


def animate(composition: Composition, path: AnyPath, frames: int, by_decision: bool, dpi: int = GIF_DPI) -> None:
    """Save a GIF of at most this many frames, which ends at the figure itself. Panels of studies stay as they are.

    With `by_decision`, the frames show the last steps of inference one by one. Otherwise they cover each whole run at
    even intervals.
    """
    from PIL import Image

    from cogsim.figures.export.rendering import render

    sources = composition.sources
    count = min(frames, max(source.frame_count(by_decision) for source in sources))
    if count < 2:
        raise InputError("There is nothing to animate yet. A figure needs a run that has been stepped or played.")
    composition = replace(composition, page=replace(page_of(composition), dpi=dpi))
    moments = {source: source.frames(count, by_decision) for source in sources}
    pictures = []
    for done in range(count):
        progress.report("Drawing frames", done, count)
        with progress.watching(progress.hiding_subtasks()):
            at_frame = {source: next(of_source) for source, of_source in moments.items()}
            png = render(composition.with_sources(at_frame.__getitem__), "png")
        pictures.append(Image.open(io.BytesIO(png)).convert("RGB"))
    first, *rest = reversed(pictures)
    with replacing(path) as file:
        durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_FRAME_MILLISECONDS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

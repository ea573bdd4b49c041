"""A run as an animated GIF."""

import io
from collections.abc import Sequence

import numpy as np

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.errors import InputError
from cogsim.figures.figure import composed
from cogsim.figures.page import Page
from cogsim.files import AnyPath, replacing

MOST_DRAWS = 256  # a chain, behind each frame
FRAME_MILLISECONDS, LAST_MILLISECONDS = 350, 1800


def animate(
    run: Run, path: AnyPath, views: Sequence[str], columns: int, page: Page, frames: int, by_decision: bool
) -> None:
    """Of the last decisions one by one, or else of the whole run at even intervals. The run is left as it is."""
    from PIL import Image

    from cogsim.figures.export.save_figure import render

    if not run.place.decisions:
        raise InputError("There is nothing to animate yet. Step or play first.")
    by_decision |= not (run.algorithm.one_pass or run.place.sweep)
    end = run.place.decisions if by_decision or run.algorithm.one_pass else run.place.sweep
    ticks = np.arange(max(end + 1 - frames, 0), end + 1) if by_decision else np.linspace(0, end, frames).round()
    copy, pictures, wanted = run.branch(), [], np.unique(ticks).astype(int).tolist()[::-1]
    for done, tick in enumerate(wanted):  # backwards, since going back follows any changes that were made
        progress.report("Drawing frames", done, len(wanted))
        with progress.watching(progress.keeping_to_itself()):
            copy.back(copy.place.decisions - tick) if by_decision else copy.chains.go_back_to(tick)
            scene = scene_of(copy.chains, MOST_DRAWS, decision=by_decision)
            scene = scene.turned_to(scene.items.tolist())
            figure = composed([copy.setup.view(name).figure(scene) for name in views], columns)
        pictures.append(Image.open(io.BytesIO(render(figure, "png", page))).convert("RGB"))
    first, *rest = reversed(pictures)
    with replacing(path) as file:
        durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

"""Saving a run as an animated GIF."""

import io
from collections.abc import Sequence

import numpy as np

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.errors import InputError
from cogsim.figures.figure import combine_panels
from cogsim.figures.page import PageSettings
from cogsim.files import AnyPath, replacing

MAX_DRAWS = 256  # from each chain, for the summary in each frame
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 350, 1800


def animate(
    run: Run, path: AnyPath, views: Sequence[str], columns: int, page: PageSettings, frames: int, by_decision: bool
) -> None:
    """Save the model's figures named in `views` as a GIF of at most `frames` frames, leaving the run as it is.

    With `by_decision`, the frames show the last steps of inference one by one. Otherwise they cover the whole run at
    even intervals.
    """
    from PIL import Image

    from cogsim.figures.export.save_figure import render

    if not run.position.decisions:
        raise InputError("There is nothing to animate yet. Step or play first.")
    if not run.algorithm.one_pass and run.position.sweep == 0:  # there is no whole sweep to show yet
        by_decision = True
    end = run.position.decisions if by_decision or run.algorithm.one_pass else run.position.sweep
    positions = np.arange(max(end + 1 - frames, 0), end + 1) if by_decision else np.linspace(0, end, frames).round()
    # The frames are drawn from last to first, since going back retraces any changes that were made during the run.
    latest_first = np.unique(positions).astype(int).tolist()[::-1]
    branch = run.branch()
    pictures = []
    for done, position in enumerate(latest_first):
        progress.report("Drawing frames", done, len(latest_first))
        with progress.watching(progress.hiding_subtasks()):
            if by_decision:
                branch.back(branch.position.decisions - position)
            else:
                branch.chains.go_back_to(position)
            scene = scene_of(branch.chains, MAX_DRAWS, with_decision=by_decision)
            scene = scene.scrolled_to(scene.items.tolist())
            figure = combine_panels([branch.setup.view(name).figure(scene) for name in views], columns)
        pictures.append(Image.open(io.BytesIO(render(figure, "png", page))).convert("RGB"))
    first, *rest = reversed(pictures)
    with replacing(path) as file:
        durations = [FRAME_MILLISECONDS] * len(rest) + [LAST_FRAME_MILLISECONDS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

"""Turning an entry of a project back into a run."""

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.scenes import whereabouts
from cogsim.engine.storage import project
from cogsim.engine.storage.integrity import check_records
from cogsim.files import AnyPath


def reopened(entry: project.Entry) -> Run:
    return Run(entry.setup, entry.legs, entry.shown)


def reopened_from_file(entry: project.Entry, path: AnyPath) -> Run:
    """Resume the run in an entry that was read from `path`, raising InputError if the file was damaged.

    Every checkpoint is restored now, so that damage is reported on opening and not later, on going back.
    """
    if not entry.legs:
        return Run(entry.setup)
    with project.opening(path), project.distrusted():
        run = reopened(entry)
        histories = [history for segment in entry.legs for history in segment.chains]
        for done, history in enumerate(histories):
            progress.report("Checking the saved run", done, len(histories))
            for checkpoint in filter(None, (*history.checkpoints, history.saved)):
                run.algorithm.restore(checkpoint.core)
            check_records(history, run.algorithm)
        whereabouts(run.chains)  # replays the shown chain and reads its cursor, which fails if either is damaged
    return run

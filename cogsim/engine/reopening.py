"""From a project's entry back to a run."""

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.scenes import whereabouts
from cogsim.engine.storage import project
from cogsim.engine.storage.integrity import check_records
from cogsim.files import AnyPath


def reopened(entry: project.Entry) -> Run:
    return Run(entry.setup, entry.legs, entry.shown)


def reopened_from_file(entry: project.Entry, path: AnyPath) -> Run:
    """Every saved state is tried now, so that a damaged one is reported on opening and not on going back."""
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
        whereabouts(run.chains)
    return run

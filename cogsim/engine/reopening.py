"""Turning a run that was saved in a project file back into one that can be continued."""

from collections.abc import Sequence

from cogsim import progress
from cogsim.engine.history import Segment
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position
from cogsim.engine.storage import project
from cogsim.engine.storage.integrity import check_records
from cogsim.files import AnyPath


def run_from_entry(entry: project.ProjectEntry) -> Run:
    return Run(entry.setup, entry.segments, entry.shown)


def checked_run_from_entry(entry: project.ProjectEntry, path: AnyPath) -> Run:
    """Resume a saved run that was read from the project file at `path`, raising InputError if the file was damaged.

    Every checkpoint is restored now, so that damage is reported on opening and not later, on going back.
    """
    if not entry.segments:
        return Run(entry.setup)
    with project.naming_file_in_errors(path), project.treating_errors_as_damage():
        run = run_from_entry(entry)
        for history in filter(None, (entry.segments, entry.future)):
            check_states_and_records(history)
        describe_position(run.chains)  # replays the shown chain and reads its cursor, which fails if either is damaged
    return run


def check_states_and_records(segments: Sequence[Segment]) -> None:
    """Restore every checkpoint of a saved history and check its traces and draws, which raises if any is damaged."""
    algorithm = segments[0].setup.algorithm()
    for done, segment in enumerate(segments):
        if segment.edit:
            algorithm = segment.setup.algorithm()
        for history in segment.chains:
            progress.report("Checking the saved run", done, len(segments))
            for checkpoint in filter(None, (*history.checkpoints, history.final_state)):
                for latent_state in checkpoint.all_latent_states:
                    algorithm.restore(latent_state)
            check_records(history, algorithm)

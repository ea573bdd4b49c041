"""Making the window wait for the compiler, as it does for data that are too large to interpret."""

from contextlib import contextmanager

from cogsim import progress
from cogsim.session import workspace
from cogsim.ui.shell import worker


@contextmanager
def starts_too_slow_to_interpret(monkeypatch):
    def never_ends(chains):
        while True:
            progress.report()

    with monkeypatch.context() as patched:
        patched.setattr(worker, "is_compiling", lambda: True)
        patched.setattr(worker, "MAX_INTERPRETED_START_SECONDS", 0.0)
        patched.setattr(workspace.Workspace, "recover", lambda self: None)
        patched.setattr(workspace, "describe_position", never_ends)
        yield

"""The runs that a row of a study's results can open in the workbench."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cogsim.engine.storage.project import ProjectEntry
from cogsim.studies.results import Results, SessionName


@dataclass(frozen=True)
class RowRun:
    """One simulated learner of one cell of a study. In a fit or a recovery, it is on one of the cell's sessions."""

    results: Results
    cell: int
    learner: int
    session: int = 0  # an index into the cell's sessions

    @property
    def has_responses(self) -> bool:
        return bool(self.results.fitted_runs and self.results.fitted_runs.has_responses(self.cell))

    def entry(self) -> ProjectEntry:
        """Return the run, not yet begun. If it has a participant, its stimuli are named after them for the shelf."""
        fitted = self.results.fitted_runs
        if fitted is None:
            return ProjectEntry(self.results.setup_of(self.cell, self.learner))
        setup = fitted.setup_in(self.cell, self.learner, self.session)
        if setup.participant is None:
            return ProjectEntry(setup)
        sessions = fitted.sessions_of(self.cell)
        has_conditions = len({each.condition for each in sessions}) > 1
        name = title_of(sessions[self.session], with_participant=True, with_condition=has_conditions)
        return ProjectEntry(setup, stimuli_name=name or setup.participant.responses.source)


def runs_of_row(results: Results, row: Mapping[str, Any]) -> dict[str, RowRun]:
    """Return the runs behind a row of one of the results' tables, by their titles in a list to choose from.

    A fit's row has a run for each condition of each of its participants, unless it names one of those itself.
    """
    if not row.get("cell"):
        return {}
    cell, learner = row["cell"], row.get("learner") or 1
    if results.fitted_runs is None:
        return {"": RowRun(results, cell, learner)}
    sessions = dict(enumerate(results.fitted_runs.sessions_of(cell)))
    for field in SessionName._fields:
        named = {index: each for index, each in sessions.items() if getattr(each, field) == row.get(field)}
        sessions = named or sessions
    with_participant = len({each.participant for each in sessions.values()}) > 1
    with_condition = len({each.condition for each in sessions.values()}) > 1
    return {
        title_of(each, with_participant, with_condition): RowRun(results, cell, learner, index)
        for index, each in sessions.items()
    }


def title_of(session: SessionName, with_participant: bool, with_condition: bool) -> str:
    """Return a title such as 'participant 12, condition 3', with only the parts that are wanted and known."""
    parts = []
    if with_participant and session.participant:
        parts.append(f"participant {session.participant}")
    if with_condition and session.condition:
        parts.append(f"condition {session.condition}")
    return ", ".join(parts)

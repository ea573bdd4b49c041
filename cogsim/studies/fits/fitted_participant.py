"""The runs behind a fit or a recovery: each participant's trials in each condition, at the values that were fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.participant import ModelFit, Participant
from cogsim.engine.response_rules import ChoiceRule
from cogsim.engine.setup import Setup
from cogsim.engine.storage.private_data import placeholder_for
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.responses import Session
from cogsim.fitting.session_tables import responses_in
from cogsim.studies.fits.participants import fitted_setup, response_columns_of
from cogsim.studies.results import SessionName
from cogsim.studies.study import Study
from cogsim.studies.workers import Failure


class FittedCell(NamedTuple):
    """One model's fit to one participant, or to the group."""

    model: str  # the study's name for it
    sessions: Sequence[Session]  # those that it was fitted to
    fit: dict[str, Any] | Failure
    predictor: Callable[[], Predictor]  # sets the model up on those sessions


@dataclass(frozen=True)
class FittedCells:
    """All the cells of a fit or a recovery, in order. Its methods count cells and learners from 1."""

    study: Study
    cells: Sequence[FittedCell]

    def setup_of(self, cell: int, learner: int) -> Setup:
        """Return the set-up of a cell's first session, without the responses."""
        return fitted_setup(self.cells[cell - 1].predictor(), self.cells[cell - 1].fit, learner)

    def sessions_of(self, cell: int) -> list[SessionName]:
        return [SessionName(each.participant, each.condition) for each in self.cells[cell - 1].sessions]

    def has_responses(self, cell: int) -> bool:
        """Return whether a cell was fitted to real responses. Those of a recovery are simulated, and are not kept."""
        return self.study.declared.kind == "fit" and not isinstance(self.cells[cell - 1].fit, Failure)

    def setup_in(self, cell: int, learner: int, session: int) -> Setup:
        """Return the set-up of one of a cell's sessions, by its index, with any responses and all their fits."""
        own = self.cells[cell - 1]
        setup = fitted_setup(own.predictor(), own.fit, learner, session)
        if not self.has_responses(cell):
            return setup
        whose = own.sessions[session]
        fits = [
            model_fit(each, each.fit, learner, session)
            for each in self.cells
            if whose in each.sessions and not isinstance(each.fit, Failure)
        ]
        label, whole_table = self._label_of(whose.participant), response_columns_of(self.study).table
        participant = Participant(
            label, responses_in(whose, whole_table), fits, own.model, placeholder_for(whole_table)
        )
        return setup.with_participant(participant)

    def _label_of(self, participant: str) -> str:
        """Return what figures call a participant. They are numbered unless the study names its participants."""
        everyone = list(dict.fromkeys(session.participant for cell in self.cells for session in cell.sessions))
        if not participant:
            return ""
        if self.study.declared.name_participants:
            return f"Participant {participant}"
        return f"Participant {everyone.index(participant) + 1} of {len(everyone)}"


def model_fit(cell: FittedCell, fit: dict[str, Any], learner: int, index: int) -> ModelFit:
    """Return a cell's fit in the form that a run keeps it, for the session with this index."""
    predictor, session = cell.predictor(), cell.sessions[index]
    setup = fitted_setup(predictor, fit, learner, index)
    start = sum(map(len, predictor.rows[:index]))
    own = slice(start, start + len(predictor.rows[index]))
    codes: dict[str, int] = {}
    if isinstance(predictor.rule, ChoiceRule):
        options = predictor.observed_in(session).astype(int).tolist()
        codes = dict(sorted(zip(session.response_texts, options, strict=True)))
    predictions = None
    if not predictor.follows_the_trials:
        predictions = np.array(predictor.predict(fit["params"])[own])
    return ModelFit(
        name=cell.model,
        model=setup.model.name,
        params=dict(setup.params),
        rule=fit["rule"],
        rule_params=dict(fit["rule_params"]),
        options=list(predictor.options),
        level=predictor.level,
        codes=list(codes.items()),
        predictions=predictions,
    )

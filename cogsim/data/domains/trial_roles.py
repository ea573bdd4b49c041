"""The roles in a table of trials. What is declared holds, what has one reading is taken, and the rest is asked."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from cogsim.data import headings
from cogsim.data.cells import digits_were_lost
from cogsim.data.columns import Role, kind_and_role
from cogsim.data.domains import trial_doubts
from cogsim.data.domains.trial_doubts import Assignment, Doubt, hinted_role
from cogsim.data.domains.trial_structure import TrialStructure
from cogsim.data.headings import bare
from cogsim.data.table import Table
from cogsim.errors import InputError, listed

# What the learner does. With "items", the stimuli are elsewhere, and a row holds only a response to one.
Task = Literal["conditioning", "categories", "functions", "flips", "items"]
LONE_ROLES: tuple[Role, ...] = ("response", "label", "outcome", "item")  # that only one column can have
LEARNER_ROLES: tuple[Role, ...] = ("participant", "condition")
MAY_BE = "It may be a participant, a problem or a phase"
UNUSED_KINDS = ("identifier", "time", "text")  # unless they are given a role


@lru_cache(maxsize=4)
def assign_roles(table: Table, task: Task, needs_response: bool = False, all_stimuli_named: bool = False) -> Assignment:
    """The columns keep their places. One that is in doubt is given the role that is suggested for it."""
    return RoleFinder(table, task, needs_response, all_stimuli_named).assignment()


class RoleFinder:
    def __init__(self, table: Table, task: Task, needs_response: bool, all_stimuli_named: bool) -> None:
        self.task, self.needs_response = task, needs_response
        self.table = with_names_put_back(table)
        self.declared = [index for index, column in enumerate(self.table.columns) if column.role]
        self.doubts: list[Doubt] = []
        self.lacking: list[Role] = []
        self.structure = TrialStructure(self.table, self.table.columns_with(*LEARNER_ROLES))
        self.bare = [bare(name) for name in self.table.column_names]
        # These are no stimuli, but nobody has said so, and one of them may tell learners apart.
        self.set_aside = {
            index
            for index, column in enumerate(self.table.columns)
            if all_stimuli_named
            or task == "items"
            or (column.kind in UNUSED_KINDS and not self._may_be_cues(index))
            or (index >= len(table.columns) and not self._may_be_cues(index))  # it was the rows' names
        }

    def assignment(self) -> Assignment:
        self._take_headings()
        self._find_response_and_feedback()
        if self._undecided() or "trial" in self.bare:
            self._find_learners()
        self._find_stimuli()
        self._check_readable()
        return Assignment(self.table, self.doubts, self.lacking)

    def _may_be_cues(self, index: int) -> bool:
        names_cues = self.bare[index] in (*headings.CUE_NAMES, "context") or self.table.columns[index].kind == "text"
        return self.task == "conditioning" and names_cues

    def _undecided(self) -> list[int]:
        return self.table.columns_with("")

    def _candidates(self) -> list[int]:
        """For stimuli."""
        return [index for index in self._undecided() if index not in self.set_aside]

    def _give(self, role: Role, *columns: int) -> None:
        self.table = self.table.with_roles(dict.fromkeys(columns, role))
        if columns and role in LEARNER_ROLES:
            self.structure = TrialStructure(self.table, self.table.columns_with(*LEARNER_ROLES))

    def _doubt(self, index: int, reason: str, suggestion: str, split: bool = False) -> None:
        kind, role = kind_and_role(suggestion)
        column = self.table.columns[index]
        self.doubts.append(Doubt(column.name, reason, suggestion, split))
        if kind:
            self.table = self.table.with_column(index, replace(column, kind=kind, kind_is_declared=True))
        self._give(role or "stimulus", index)

    def _take_headings(self) -> None:
        listed_roles = headings.IN_CONDITIONING if self.task == "conditioning" else headings.IN_OTHER_TRIALS
        for role in dict.fromkeys(listed_roles.values()):
            headed = [index for index in self._undecided() if listed_roles.get(self.bare[index]) == role]
            if role == "stimulus":
                headed = [index for index in headed if index in self._candidates()]
            if role in LONE_ROLES:
                self._take_lone_role(role, headed)
            elif role not in LEARNER_ROLES or not self.table.columns_with(role):
                self._give(role, *headed)
            else:  # another column has been declared to tell the learners apart
                self.set_aside.update(headed)

    def _take_lone_role(self, role: Role, headed: list[int]) -> None:
        """The declared column has it, or else the one that bears the role's own name. Any rival is in doubt."""
        holders = self.table.columns_with(role)
        if len(holders) > 1:
            names = listed([self.table.column_names[index] for index in holders])
            raise InputError(f"In {self.table.source}, {names} all have the role '{role}', which only one can have.")
        if headed and not holders:
            holders = [next((index for index in headed if self.bare[index] == role), headed[0])]
            if len(headed) > 1 and [self.bare[index] for index in headed].count(role) != 1:
                self._doubt(holders[0], f"is one of several that are headed as the {role}", role)
            self._give(role, holders[0])
        for index in [index for index in headed if index in self._candidates()]:
            self._doubt(
                index, f"is headed as the {role}, but that is '{self.table.column_names[holders[0]]}'", "ignore"
            )

    def _find_response_and_feedback(self) -> None:
        if self.needs_response and not self.table.columns_with("response"):
            self._suggest("response", "may be the response, as no column is headed 'response'")
        if self.task == "conditioning" and not self.table.columns_with("outcome"):
            if labels := self.table.columns_with("label"):
                self._give("outcome", *labels)
            else:
                self._suggest("outcome", "may be the outcome, as no column is called 'outcome'")
        if self.task == "categories" and not self.table.columns_with("label"):
            self._find_label()

    def _suggest(self, role: Role, reason: str) -> None:
        hinted = [index for index in self._undecided() if hinted_role(self.table.column_names[index]) == role]
        if hinted:
            self._doubt(hinted[0], reason, role)
        else:
            self.lacking.append(role)

    def _find_label(self) -> None:
        """The one column that has the responses' own values, if it is the last of the stimuli."""
        table, responses = self.table, self.table.columns_with("response")
        stimuli = sorted([*self._candidates(), *table.columns_with("stimulus")])
        if outcomes := table.columns_with("outcome"):
            self._give("label", *outcomes)
            return
        given = {text for index in responses for text in texts_of(table, index)}
        alike = [index for index in stimuli if given and given <= texts_of(table, index) and len(stimuli) > 1]
        hinted = [index for index in self._undecided() if hinted_role(table.column_names[index]) == "label"]
        if alike == stimuli[-1:] != [] and not self.structure.determines(responses, alike[0]):
            self._give("label", alike[0])
        elif (
            found := [at for at in hinted if at in alike]
            or hinted
            or [at for at in alike if at in self._undecided()][-1:]
        ):
            self._doubt(found[0], "may be the category that was given as feedback", "label")
        elif stimuli and stimuli[-1] in self._undecided() and table.columns[stimuli[-1]].is_categorical:
            suggestion = "label" if len(texts_of(table, stimuli[-1])) > 1 else "ignore"
            self._doubt(stimuli[-1], "may be a feature, or the category that was given as feedback", suggestion)

    def _find_learners(self) -> None:
        """Each suggestion is taken up before the next column is looked at, since it may explain that column too."""
        while found := self._next_learner_column():
            self._doubt(*found)
        trial, counters = self._counters()
        explained = self.table.columns_with(*LEARNER_ROLES) or self.table.reading.get("ignored")
        unasked = trial in self.declared or self.bare[trial or 0] != "trial"
        if trial is not None and not (explained or unasked) and self.structure.repeats_within_learners(counters):
            reason = "starts again, but no column says whose trials follow. If one learner met them all, ignore it"
            self._doubt(trial, reason, "ignore")

    def _counters(self) -> tuple[int | None, list[int]]:
        """The column that counts the trials, and with it those that count blocks, phases and sessions."""
        free = self.table.columns_with("", "ignore")
        slower = [index for index in free if self.bare[index] in headings.COUNTERS[:-1]]
        for index in sorted(free, key=lambda index: self.bare[index] != "trial"):
            if index not in slower and self.structure.is_whole_numbers(index):
                in_order = (self.structure.steps(index) >= 0).all() and self.bare[index] == "trial"
                if self.structure.counts_up(index) or (in_order and self.structure.count([index]) > 1):
                    return index, [*slower, index]
        return None, []

    def _next_learner_column(self) -> tuple[int, str, str] | None:
        table, structure = self.table, self.structure
        has_participant = bool(table.columns_with("participant"))
        trial, counters = self._counters()
        keys = counters or (table.columns_with("item") if self.task == "items" and not has_participant else [])
        restarts = trial is not None and structure.repeats_within_learners(counters)
        shown = [*table.columns_with("stimulus"), *self._candidates()]
        undecided = [index for index in self._undecided() if index != trial]
        for index in sorted(undecided, key=lambda index: hinted_role(table.column_names[index]) != "participant"):
            if shown == [index]:  # there is nothing else to show the model
                continue
            role = "condition" if has_participant else "participant"
            if trial is not None and restarts and structure.changes_only_at_restarts(index, trial):
                return index, f"changes where '{table.column_names[trial]}' starts again. {MAY_BE}", role
            if structure.separates(index, keys) and (len(table) >= 2 * structure.count([index]) or not counters):
                return index, f"tells apart rows with the same '{table.column_names[keys[-1]]}'. {MAY_BE}", role
            if not structure.has_long_stretches(index) or self._is_present_or_absent(index):
                continue
            stretches = f"stays the same over long stretches. {MAY_BE}"
            if not has_participant and structure.never_returns(index):
                return index, stretches, role
            if self._changes_the_categories(index):
                return index, stretches, "condition"
            if index in self._candidates() or not has_participant:
                return index, stretches, "ignore"
        return None

    def _is_present_or_absent(self, index: int) -> bool:
        """A cue may well be present for a whole phase."""
        is_cue = self.task == "conditioning" and index in self._candidates()
        return is_cue and trial_doubts.is_presence(self.table, index)

    def _changes_the_categories(self, index: int) -> bool:
        """Whether a stimulus has one label within each of the column's stretches, but not across them."""
        labels, structure = self.table.columns_with("label"), self.structure
        shown = [at for at in (*self.table.columns_with("stimulus"), *self._candidates()) if at != index]
        shown = [at for at in shown if not structure.has_many_values(at) and not structure.has_long_stretches(at)]
        if not labels or not shown:
            return False
        known = TrialStructure(self.table.with_rows(np.flatnonzero(~np.isnan(self.table.values[:, labels[0]]))))
        keys = [*structure.learner_columns, *shown]
        return len(known.table) > 0 and known.determines([*keys, index], labels[0]) > known.determines(keys, labels[0])

    def _find_stimuli(self) -> None:
        if self.task != "conditioning":
            self._leave_out_constants()
        for index, reason in trial_doubts.of_records(self._so_far(), self._candidates()).items():
            self._doubt(index, reason, "ignore")
        if self.task == "functions":
            self._find_function()
        doubted = trial_doubts.of_stimuli(self._so_far(), self._candidates())
        are_all = len(doubted) == len(self._candidates()) and not self.table.columns_with("stimulus", "item")
        for index, reason in doubted.items():  # where all are in doubt, they are likelier to be stimuli drawn at random
            self._doubt(
                index, reason, "stimulus" if are_all and not self.structure.has_a_long_right_tail(index) else "ignore"
            )
        self._place_item()
        self._give("stimulus", *self._candidates())
        self._give("ignore", *self._undecided())
        for index in self.table.columns_with("stimulus"):
            if found := trial_doubts.of_kind(self._so_far(), index, index in self.declared):
                self._doubt(index, *found)

    def _so_far(self) -> trial_doubts.SoFar:
        return trial_doubts.SoFar(self.table, self.structure, self.task == "conditioning", self.task == "functions")

    def _leave_out_constants(self) -> None:
        """What never changes for a learner, as age does not, tells no stimulus from another."""
        constant = [index for index in self._candidates() if self.structure.is_constant_for_each_learner(index)]
        unreadable = self.table.reading.get("unreadable", {})
        constant = [index for index in constant if self.table.column_names[index] not in unreadable]
        if len(constant) < len(self._candidates()) or self.table.columns_with("stimulus", "item"):
            self._give("ignore", *constant)

    def _find_function(self) -> None:
        """y is the outcome or, failing that role, the last column that is shown."""
        if labels := self.table.columns_with("label"):
            self._give("ignore" if self.table.columns_with("outcome") else "outcome", *labels)
        if self.table.columns_with("outcome"):
            return
        shown = sorted([*self.table.columns_with("stimulus", "item"), *self._candidates()])
        if len(shown) > 2 and self._candidates():
            self._doubt(self._candidates()[-1], "comes last, so it may be y, but there are several others", "outcome")
        elif len(shown) > 1:
            self._give("outcome", (self._candidates() or shown)[-1])

    def _place_item(self) -> None:
        """A column of items is itself shown to the model unless it only names what the other columns describe."""
        features = [*self.table.columns_with("stimulus"), *self._candidates()]
        for index in self.table.columns_with("item") if self.task != "items" else ():
            is_name = bool(self.table.columns[index].levels) or self.structure.determines(features, index)
            if not features or not (is_name or index in self.declared or index in self.set_aside):
                column = self.table.columns[index]
                self.table = self.table.with_column(index, replace(column, role="stimulus"))

    def _check_readable(self) -> None:
        reading = self.table.reading
        for column in self.table.columns:
            if column.role != "ignore" and column.name in reading.get("unreadable", {}):
                raise InputError(reading["unreadable"][column.name])
            lost_digits = column.name in reading.get("codes_read_as_numbers", ()) and column.role == "participant"
            if lost_digits and column.name not in [doubt.heading for doubt in self.doubts]:
                raise InputError(digits_were_lost(column.name, self.table.source))


def with_names_put_back(table: Table) -> Table:
    """A first column that only passed for the rows' names, as one headed 'ID' does, may have a role."""
    heading = table.names_heading
    if not heading or heading in table.reading.get("columns", {}):
        return table
    return table.with_names_as_column()


def texts_of(table: Table, column: int) -> set[str]:
    values = table.values[:, column]
    return {table.columns[column].text(value) for value in np.unique(values[~np.isnan(values)])}

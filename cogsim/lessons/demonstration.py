"""A demonstration, which says in plain data what to put on the board: a model, its stimuli and settings, and panels.

A thing to try in a model's notes is a link to one, and each page of a lesson has one. docs/lessons.md has the fields.
"""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from cogsim import models
from cogsim.board.factors import with_typed_values
from cogsim.board.panel import CHAIN, MODEL, Factor, Panel
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.origin import EXAMPLE
from cogsim.engine.examples import find_example, first_example, notes_page
from cogsim.engine.protocol import Model
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.variations import SEED
from cogsim.errors import InputError, unknown_name_error, validated

LINK_SCHEME = "try:"
THINGS_TO_TRY = re.compile(r"^\*\*Things to try\*\*\n\n(.+?)(?:\n\n|\Z)", re.MULTILINE | re.DOTALL)
# A panel is written as a view's name, such as "count across alpha: 0.1, 1, 10". These name what is not a view.
WINDOW_PREFIXES = ("edit:", "window:")


class Demonstration(BaseModel):
    """A run, how far to take it, and the panels that show it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = ""
    example: str = ""  # one of the model's, and by default its first
    typed: str = ""  # stimuli as they would be typed in the model's editor, in place of the example's
    blank: bool = False  # whether the reader is given a blank canvas instead
    params: dict[str, Any] = {}
    seed: NonNegativeInt | None = None
    sweeps: NonNegativeInt = 0  # one sweep takes a trial-by-trial learner to its end
    steps: NonNegativeInt = 0  # made after the sweeps
    play: bool = False
    show: tuple[str, ...] = ()  # the panels

    def setup(self) -> Setup:
        model = models.find(self.model)
        example = find_example(model, self.example) if self.example else first_example(model)
        setup = example.opening_setup()
        if self.typed:
            if model.stimuli not in NOTATIONS:
                raise InputError(f"The stimuli of {model.name} cannot be typed.")
            setup = replace(setup, data=NOTATIONS[model.stimuli].parse(self.typed)).with_origin(EXAMPLE)
        seed = setup.seed if self.seed is None else self.seed
        return replace(setup, params=setup.params.changed(self.params), seed=seed)

    def run(self) -> Run:
        run = Run(self.setup())
        if self.sweeps:
            run.sweep(self.sweeps)
        if self.steps:
            run.chains.forward(self.steps)
        return run

    def panels(self, setup: Setup) -> list[Panel]:
        return [parse_panel(text, setup) for text in self.show]


def parse_panel(text: str, setup: Setup) -> Panel:
    """Return the panel that text such as 'clusters' or 'count across alpha: 0.1, 1, 10' describes."""
    view, *factors = (part.strip() for part in text.split(" across "))
    panel = Panel(view if view.startswith(WINDOW_PREFIXES) else setup.view(view).name)
    for factor in factors:
        name, _, values = (part.strip() for part in factor.partition(":"))
        known = [*setup.params.specs(), SEED, CHAIN, MODEL]
        if name not in known:
            raise unknown_name_error("thing to show a panel across", name, known)
        panel = panel.with_factor(Factor(name) if name == CHAIN else with_typed_values(Factor(name), values, setup))
    return panel


def demonstration_in_link(link: str, model: Model) -> Demonstration:
    """Return the demonstration of a link in this model's notes, such as 'try:example=streaks&alpha=3&play'.

    A name that is not one of a demonstration's fields is a parameter's, and `show` may be given several times.
    """
    fields: dict[str, Any] = {"model": model.name, "params": {}, "show": []}
    for pair in filter(None, link.removeprefix(LINK_SCHEME).split("&")):
        name, has_value, value = unquote(pair).partition("=")
        if name == "show":
            fields["show"].append(value)
        elif name in Demonstration.model_fields:
            fields[name] = value if has_value else True
        else:
            fields["params"][name] = value
    return validated(Demonstration, fields, "the link")


def things_to_try(model: Model) -> str:
    """Return the list of things to try in a model's notes, as Markdown. It is empty if the notes have none."""
    found = THINGS_TO_TRY.search(notes_page(model))
    return found.group(1) if found else ""

"""The parameters of the models of structural form and of property induction."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cogsim.data.domains import similarities
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Params, Probability, Scale
from cogsim.errors import unknown_name_error
from cogsim.models.forms.structural_forms import FORMS


def forms_named(text: str) -> list[str]:
    """Return the forms that a text such as 'ring, chain' or 'all' names, in the order in which they are searched."""
    names = re.findall(r"[^\s,;]+", text.lower())
    for name in names or [text]:
        if name not in (*FORMS, "all"):
            raise unknown_name_error("entry for forms", name, [*FORMS, "all"])
    return [name for name in FORMS if name in names or "all" in names]


def normalise_form_list(text: str) -> str:
    """Check a typed list of forms, and return it in the standard order and punctuation, or 'all' if it is complete."""
    names = forms_named(text)
    return "all" if len(names) == len(FORMS) else ", ".join(names)


def kind_of_data(params: "FormParams", data: Table) -> str:
    """Return whether the table is taken as 'features', 'similarities' or 'relations'.

    If neither the parameters nor the table settle that, the likeliest is returned, so that the window can still choose
    which controls to show.
    """
    return str(similarities.possible_readings(data)[0] if params.taken_as == "auto" else params.taken_as)


def when_data_are(*kinds: str) -> Callable[["FormParams", Table], bool]:
    """Return a test of whether to show a parameter, which passes if the data are of these kinds, such as 'features'."""
    return lambda params, data: kind_of_data(params, data) in kinds


def unless_process_is(process: str) -> Callable[["InductionParams", Table], bool]:
    """Return a test of whether to show a parameter, which fails if the chosen prior is `process`, such as
    'diffusion'.
    """
    return lambda params, data: params.process != process


class FormParams(Params):
    """The parameters of the model that discovers structural form."""

    forms: Annotated[
        str,
        AfterValidator(normalise_form_list),
        Control(
            "forms",
            "The forms to try: 'all', or a list such as 'chain, ring'.",
            live=False,
            suggestions=("all", *FORMS),
        ),
    ] = "all"
    taken_as: Annotated[
        Literal["auto", "features", "similarities", "relations"],
        Control("taken as", "What the table holds. 'auto' asks, unless the table settles it."),
    ] = "auto"
    cost: Annotated[
        float,
        Field(ge=0, le=1000),
        Control(
            "cost of a node",
            "What each cluster takes from a graph's log score: −log(1 − θ). More gives smaller graphs.",
            slider=(0, 20),
            log=False,
            live=False,
        ),
    ] = 3.0
    length: Annotated[
        Scale,
        Control(
            "mean length",
            "The mean of the exponential prior on each edge's length, and on 1/σ.",
            slider=(0.04, 4),
            live=False,
            when=when_data_are("features", "similarities"),
        ),
    ] = 0.4
    features: Annotated[
        float,
        Field(ge=1, le=1e6),
        Control(
            "features behind them",
            "The similarities count as the covariance of this many features.",
            "m",
            (10, 10_000),
            live=False,
            when=when_data_are("similarities"),
        ),
    ] = 1000.0
    rescale: Annotated[
        bool,
        Control("rescale", "Subtract the grand mean, and make the largest variance 1.", when=when_data_are("features")),
    ] = True


class InductionParams(Params):
    """The parameters of the model of property induction."""

    process: Annotated[
        Auto | Literal["diffusion", "transmission"],
        Control(
            "process",
            "How a property spreads: smoothly over the graph, or along arrows. 'auto' uses arrows only on a food web.",
        ),
    ] = "auto"
    sigma: Annotated[
        Scale,
        Control(
            "spread",
            "In diffusion, how far values stray from 0. The larger it is, the more all things agree.",
            "σ",
            (0.3, 30),
            when=unless_process_is("transmission"),
        ),
    ] = 5.0
    background: Annotated[
        Probability,
        Control(
            "background rate",
            "In transmission, the chance that the property arises by itself.",
            "b",
            (0.01, 0.99),
            False,
            when=unless_process_is("diffusion"),
        ),
    ] = 0.1
    transmission: Annotated[
        Probability,
        Control(
            "transmission",
            "The chance that the property passes along an arrow.",
            "t",
            (0.01, 0.99),
            False,
            when=unless_process_is("diffusion"),
        ),
    ] = 0.5

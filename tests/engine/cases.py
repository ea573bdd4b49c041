"""Set-ups that cover every model in the registry, derived from its declarations."""

from dataclasses import replace
from itertools import product

import numpy as np

from cogsim.engine.examples import examples
from cogsim.errors import InputError
from cogsim.models import REGISTRY
from tests.parts import compositions

MAX_ROWS = 12
MORE_ROWS = {"kernel-search": 30}  # on a dozen points it may find nothing, and end after one step
MAX_PARAM_VALUES = {"blocks": 2, "particles": 10, "samples": 12, "draws": 20, "customers": 8, "split_merge": 15}
MAX_PARAM_VALUES |= {"merge_moves": 9}
SMALLER_SEARCHES = {"forms": {"forms": "chain, tree"}, "matrix-grammar": {"levels": 2, "splits": 1, "beam": 1}}


def variants(setup):
    """Yield small, named set-ups for each choice of algorithm and likelihood.

    Each comes once with any heated replicas, and once with missing cells and with every parameter learnt that can be.
    """
    specs = setup.params.specs().values()
    choices = {s.name: s.words for s in specs if s.kind == "choice" and not s.control.live}
    learning = {s.name: "learn" for s in specs if "learn" in s.words}
    if dict(setup.params).get("prior") in ("sticky", "temporal"):  # the example keeps its own prior
        learning.pop("prior", None)
    row_count = MORE_ROWS.get(setup.model.name, MAX_ROWS)
    data = setup.data.with_rows(
        np.unique(np.linspace(0, len(setup.data) - 1, row_count).astype(int))[: len(setup.data)]
    )
    incomplete = data.with_cells([row for row in (1, 4, 5) if row < len(data)], -1, np.nan) if len(data) else data
    if setup.model.stimuli == "pairs":
        incomplete = data.with_cells([0, 1], [1, 0], np.nan)
    numbers = {name: value for name, value in setup.params if name in MAX_PARAM_VALUES and value != "auto"}
    fewer = {name: min(value, MAX_PARAM_VALUES[name]) for name, value in numbers.items()}
    heated = {"temperatures": 3} if "temperatures" in setup.params.specs() else {}
    fewer |= SMALLER_SEARCHES.get(setup.model.name, {})
    if fewer.get("blocks") == 2:
        data, incomplete = data.without_rows([6, 7]), incomplete.without_rows([6, 7])
    for words in product(*choices.values()):
        try:
            params = setup.params.changed(fewer | dict(zip(choices, words, strict=True)))
        except InputError:  # these choices cannot be combined
            continue
        yield "-".join([*words, "plain"]), replace(setup, params=params.changed(heated), data=data, chains=2)
        yield (
            "-".join([*words, "learn-gaps"]),
            replace(setup, params=params.changed(learning), data=incomplete, chains=2),
        )


def accepted(setup):
    try:
        setup.algorithm()
    except InputError:
        return False
    return True


CASES = {
    f"{model.name}-{example.name}-{name}": setup
    for model in REGISTRY.values()
    for example in examples(model).values()
    for name, setup in variants(example.setup())
    if accepted(setup)
} | compositions.SETUPS


def first_of_each_kind():
    """Return the names of enough cases to cover each choice of each model once, with missing cells if possible.

    The other cases are run only among the long tests.
    """
    kinds = {}
    for name, setup in sorted(CASES.items(), key=lambda case: case[0].endswith("plain")):
        choices = [(s.name, getattr(setup.params, s.name)) for s in setup.params.specs().values() if s.kind == "choice"]
        for choice in (None, *choices, ("is heated", setup.algorithm().temperatures > 1)):
            kinds.setdefault((setup.model, choice), name)
    return set(kinds.values())

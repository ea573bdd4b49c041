"""Set-ups that cover every model in the registry, derived from its declarations."""

from dataclasses import replace
from itertools import product

import numpy as np

from cogsim.engine.examples import examples
from cogsim.errors import InputError
from cogsim.models import REGISTRY

MOST_ROWS = 12


def variants(setup):
    """Each choice of algorithm and likelihood; as it stands, learning all that it can, and with gaps."""
    specs = setup.params.specs().values()
    choices = {s.name: s.words for s in specs if s.kind == "choice" and not s.control.live}
    learning = {s.name: "learn" for s in specs if "learn" in s.words}
    data = setup.data.without_rows(np.arange(MOST_ROWS, len(setup.data)))
    gappy = data.with_cells([1, 4, 5], -1, np.nan)
    for words in product(*choices.values()):
        params = setup.params.changed(dict(zip(choices, words, strict=True)))
        yield "-".join([*words, "plain"]), replace(setup, params=params, data=data, chains=2)
        yield "-".join([*words, "learn-gaps"]), replace(setup, params=params.changed(learning), data=gappy, chains=2)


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
}

"""Studies and fits find a model's parameters by their purposes, and never by their names."""

import ast
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import cogsim
from cogsim import fitting, models, studies
from cogsim.data.reading import as_table
from cogsim.engine.params import Params
from cogsim.engine.setup import Setup
from cogsim.fitting.learners import LearnerSimulator
from cogsim.fitting.predictions import one_pass_algorithms
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.studies.fits.participants import with_own_trials

SPECS = [spec for model in models.REGISTRY.values() for spec in model.params.specs().values()]
# The replications declare particular models, so they may name those models' parameters.
SOURCES = [
    path
    for package in (fitting, studies)
    for path in sorted(Path(package.__file__).parent.rglob("*.py"))
    if path.parent.name != "replications"
]
ITEMS = as_table(pd.DataFrame({"size": [1.0, 2.0, 3.0, 4.0], "category": list("AABB")}), {}, False)


class OtherNames(Params):
    passes: Blocks = 5
    order: Shuffle = 7


def names_with_a_purpose():
    """Return the names of the parameters that have a purpose, and of the algorithms that they choose among."""
    return {word for spec in SPECS if spec.control.purpose for word in (spec.name, *spec.words)}


def test_no_source_file_names_a_parameter_or_an_algorithm():
    forbidden = names_with_a_purpose() - {"exact"}  # which is also a kind of agreement between rebuilt results
    assert {"algorithm", "particle", "shuffle", "blocks"} <= forbidden
    assert {"learners.py", "simulation.py", "participants.py"} <= {path.name for path in SOURCES}
    found = [
        f"{path.name}:{node.lineno}: {node.value}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value in forbidden
    ]
    assert found == []


@pytest.mark.parametrize(
    ("name", "purpose"), [("algorithm", "chooses algorithm"), ("blocks", "counts blocks"), ("shuffle", "seeds order")]
)
def test_every_model_declares_the_purpose_of_such_a_parameter(name, purpose):
    assert {spec.control.purpose for spec in SPECS if spec.name == name} == {purpose}


def test_the_order_of_the_trials_is_set_whatever_the_parameters_are_called():
    design = Setup(replace(models.find("exemplar"), params=OtherNames), ITEMS, OtherNames())
    assert dict(with_own_trials(design, ITEMS).params) == {"passes": 1, "order": 0}
    assert dict(LearnerSimulator("shuffled").setup(design, 3)[0].params) == {"passes": 5, "order": 3}


def test_each_algorithm_is_asked_whether_it_is_one_pass():
    assert one_pass_algorithms(cogsim.start("mixture", ITEMS).setup) == ["exact", "local-map", "particle"]
    assert one_pass_algorithms(cogsim.start("exemplar", ITEMS).setup) == []

import ast
from pathlib import Path
from typing import get_args

from cogsim.engine.protocol import Stimuli
from cogsim.models import REGISTRY

ROOT = Path(__file__).parents[1]


def test_the_engine_and_the_window_know_no_model_or_family_by_name():
    roles = {role for model in REGISTRY.values() for role in model.inputs}  # such as the table of aspects
    named = {word for model in REGISTRY.values() for word in (model.name, model.title, model.family)}
    named -= {*roles, *get_args(Stimuli), "features"}  # the last is also what the parts of several models are called
    found = [
        (path.name, node.value)
        for folder in ("cogsim/engine", "ui")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in named
    ]
    assert found == []

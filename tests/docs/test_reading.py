import ast
import re
from pathlib import Path

from cogsim.engine.examples import find_example
from cogsim.models import REGISTRY

ROOT = Path(__file__).parents[2]
EXAMPLES, EQUATIONS = (ROOT / "docs/reading.md").read_text(encoding="utf-8").split("## Where each equation is")


def rows_of(text):
    lines = [line for line in text.splitlines() if line.startswith("|") and "`" in line]
    return [[cell.replace("`", "").strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_the_readings_table_is_whole_and_names_what_exists():
    rows = rows_of(EXAMPLES)
    for place, topic, model, example, view in rows:
        assert place and topic
        find_example(REGISTRY[model], example).setup().view(view)
    assert {row[2] for row in rows} == REGISTRY.keys()
    places = {place for row in rows for place in row[0].split("; ")}
    assert places >= {"Box 1", "Box 2", *(f"Fig. 9.{number}" for number in range(1, 8))}


def test_each_equation_is_defined_in_the_file_that_is_named():
    rows = rows_of(EQUATIONS)
    assert rows
    for _place, equation, file, names in rows:
        tree = ast.parse((ROOT / "cogsim" / file).read_text(encoding="utf-8"))
        defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        assert set(names.split(", ")) <= defined, equation


def test_every_path_on_the_architecture_page_exists():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", page)
    assert paths
    assert [path for path in paths if not (ROOT / "cogsim" / path).exists() and not (ROOT / path).exists()] == []


def test_each_model_is_declared_in_the_file_that_bears_its_name():
    for name in REGISTRY:
        [file] = (ROOT / "cogsim/models").glob(f"*/{name.replace('-', '_')}.py")
        assert f'name="{name}"' in file.read_text(encoding="utf-8")

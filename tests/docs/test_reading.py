from pathlib import Path

from cogsim.engine.examples import find_example
from cogsim.models import REGISTRY

LINES = (Path(__file__).parents[2] / "docs/reading.md").read_text(encoding="utf-8").splitlines()
ROWS = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in LINES if line.startswith("|") and "`" in line]


def test_the_readings_table_is_whole_and_names_what_exists():
    for place, topic, model, example, view in ROWS:
        assert place and topic
        find_example(REGISTRY[model], example).setup().view(view)
    assert {row[2] for row in ROWS} == REGISTRY.keys()
    places = {place for row in ROWS for place in row[0].split("; ")}
    assert places >= {"Box 1", "Box 2", *(f"Fig. 9.{number}" for number in range(1, 8))}

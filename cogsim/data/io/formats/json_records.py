"""Reading JSON records, one for each trial, such as jsPsych writes."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import to_text
from cogsim.data.io.decoding import read_decoded
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.errors import InputError, Question, quoted_list, unknown_name_error

NOT_SPACE = re.compile(r"\S")
SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_file(path: Path, report: ReadReport) -> CellGrid:
    """Read a JSON file as a grid with one row for each record and one column for each key.

    The file may be a list of records, an object that holds such a list, or a record or a list on each line.
    """
    text = read_decoded(path, report, is_json=True)
    with translating_parse_errors(report.source, "JSON"):
        documents = documents_in(text)
    if len(documents) == 1 and isinstance(documents[0], dict):
        records = records_within(documents[0], report)
    else:
        records = [each for document in documents for each in (document if isinstance(document, list) else [document])]
    if not is_records(records):
        raise InputError(f'{report.source} is not a list of records, such as [{{"trial": 1, "response": "A"}}].')
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_cells(report.source, len(records), len(keys))
    cells = [[cell_of(record.get(key)) for key in keys] for record in records]
    return CellGrid(np.array(cells, dtype=object), list(map(to_text, keys)))


def documents_in(text: str) -> list[Any]:
    """Parse all the JSON values that follow one another in a text.

    Numbers with decimals are kept as text, since 3.10 may be an identifier.
    """
    decoder = json.JSONDecoder(parse_float=str)
    documents = []
    end = 0
    while start := NOT_SPACE.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        documents.append(document)
    return documents


def is_records(value: Any) -> bool:
    """Return whether a JSON value is a list of objects, at least one of which is not empty."""
    return isinstance(value, list) and all(isinstance(each, dict) for each in value) and any(value)


def records_within(document: dict[str, Any], report: ReadReport) -> Any:
    """Return the list of records that a JSON object holds, or None if it holds none.

    The option `variable` chooses among several. The object's single values, such as the participant's name, are added
    to each record.
    """
    report.accept_options("variable")
    lists = report.choices = [name for name, value in document.items() if is_records(value)]
    if (chosen := report.options.variable) and chosen not in lists:
        raise unknown_name_error(f"list of records in {report.source}", chosen, lists)
    if not chosen and len(lists) > 1:
        raise Question(f"{report.source} holds {quoted_list(lists)}. Say which is the variable to read.", "variable")
    if not lists:
        return None
    name = report.found["variable"] = chosen or lists[0]
    beside = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
    return [beside | record for record in document[name]]


def cell_of(value: Any) -> str:
    """Return a JSON value as a cell's text. A list or an object stays JSON, as it does in jsPsych's CSV files."""
    return to_text(json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else value)

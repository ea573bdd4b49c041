"""The commands' output for people."""

import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.engine.params import as_text
from cogsim.errors import listed, plural

WIDTH = 100
LONGEST_LIST, MOST_ROWS = 16, 24


def entry(name: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=f"  {name:<17} ", subsequent_indent=" " * 20)


def model_list(models: list[dict[str, Any]]) -> str:
    lines = [entry(model["name"], model["about"]) for model in models]
    return "\n".join(["Models", *lines, "", "cogsim models MODEL lists a model's parameters and examples."])


def model_reference(model: dict[str, Any]) -> str:
    lines = [f"{model['name']}: {model['about']}", model["citation"], "", "Parameters (--set NAME=VALUE)"]
    for spec in model["params"]:
        lines.append(
            entry(spec["name"], f"{spec['help']} Takes {spec['accepts']}. Default: {as_text(spec['default'])}.")
        )
    if model["inputs"]:
        lines += ["", "Further inputs (--with ROLE=FILE)", *(entry(*pair) for pair in model["inputs"].items())]
    lines += ["", "Examples (--example NAME)", *(entry(each["name"], each["about"]) for each in model["examples"])]
    return "\n".join([*lines, "", f"Views: {', '.join(model['views'])}"])


def run_report(report: dict[str, Any], folder: Path | None) -> str:
    data, diagnostics = report["data"], report["diagnostics"]
    roles = Counter(column["role"] for column in data.get("columns", ()))
    kinds = ", ".join(plural(count, f"{role} column") for role, count in roles.items())
    kinds = kinds or f"{' × '.join(map(str, data.get('image_shape', ())))} pixels"
    stimuli = [
        f"{report['model']} on {data['source']}: {plural(data['rows'], 'row')}, {kinds}, {data['missing']:,} missing",
        entry("read with", ", ".join(f"{name}={value!r}" for name, value in data["reading"].items()) or "no options"),
        *([entry("columns", named_roles(data["columns"]))] if len(roles) > 1 else []),
    ]
    lines = [
        *(stimuli if data["rows"] else [f"{report['model']}, seed {report['seed']}"]),
        entry("parameters", ", ".join(f"{name}={as_text(value)}" for name, value in report["params"].items())),
        "",
        "Summary",
        *(entry(key, brief(key, value)) for key, value in report["summary"].items()),
    ]
    if diagnostics:
        chains, kept = plural(diagnostics["chains"], "chain"), plural(diagnostics["sweeps"], "sweep")
        lines += ["", f"Diagnostics: {chains}, {kept} kept after {diagnostics['burn']:,}, seed {report['seed']}"]
        for name, of in diagnostics["traces"].items():
            rhat = "undefined" if of["rhat"] is None else f"{of['rhat']:.3f}"
            lines.append(entry(name, f"R-hat {rhat}, ESS {'undefined' if of['ess'] is None else round(of['ess'])}"))
    if report["notes"]:
        lines += ["", "Notes", *(textwrap.indent(textwrap.fill(note, WIDTH - 2), "  ") for note in report["notes"])]
    return "\n".join([*lines, "", f"Written to {folder}" if folder else "--json or --out DIR gives every number."])


def replication(report: dict[str, Any]) -> str:
    lines = [
        f"{report['name']}: {report['title']}",
        entry("source", report["citation"]),
        entry("numbers", report["numbers"]),
    ]
    lines += [entry("parameters", each) for each in report["parameters"]]
    for check in report["checks"]:
        said = f"{check['what']}. Target: {check['target']}. Ours: {as_text(check['ours'], 3)}."
        lines.append(entry("holds" if check["holds"] else "FAILS", said))
    return "\n".join([*lines, ""])


def study(report: dict[str, Any], folder: Path | None) -> str:
    lines = [report["title"]]
    for name, rows in report["tables"].items():
        if rows:
            shown = [heading for heading in rows[0] if any(row[heading] not in ("", None) for row in rows)]
            cells = [shown, *([as_text("" if row[h] is None else row[h]) for h in shown] for row in rows[:MOST_ROWS])]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            lines += ["", name, *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)]
            lines += [f"  … and {plural(len(rows) - MOST_ROWS, 'more row')}"] * (len(rows) > MOST_ROWS)
    failed = [entry(f"cell {each['cell']}", each["error"]) for each in report["failures"]]
    lines += ["", f"{plural(len(failed), 'cell')} failed", *failed[:MOST_ROWS]] if failed else []
    lines += ["", "Notes", *(textwrap.indent(textwrap.fill(n, WIDTH - 2), "  ") for n in report["notes"])] * bool(
        report["notes"]
    )
    return "\n".join([*lines, "", f"Written to {folder}" if folder else "--json or --out DIR gives every number."])


def named_roles(columns: list[dict[str, str]]) -> str:
    roles = dict.fromkeys(column["role"] for column in columns)
    return "; ".join(f"{role}: {listed([c['name'] for c in columns if c['role'] == role])}" for role in roles)


def brief(key: str, value: Any) -> str:
    if key.startswith("k_"):
        return ", ".join(f"P({k}) = {chance:.3f}" for k, chance in enumerate(value) if chance >= 0.005)
    if key.endswith("partition"):
        sizes = np.bincount(value).tolist()
        return f"{plural(len(sizes), 'cluster')}, of sizes {', '.join(map(str, sizes))}"
    if isinstance(value, str):
        return textwrap.shorten(value, 6 * WIDTH, placeholder=" …")
    if isinstance(value, dict):
        return "; ".join(f"{name}: {brief(key, each)}" for name, each in value.items())
    if np.ndim(value) > 1 or np.size(value) > LONGEST_LIST:
        return f"{' × '.join(map(str, np.shape(value)))} values"
    return as_text(value, 6).replace("None", "undefined")

"""docs/models.md, from the models' declarations."""

from cogsim.engine.examples import examples
from cogsim.engine.params import as_text
from cogsim.models import BY_QUESTION

OPENING = """# The models

This page is generated from their declarations; `cogsim models MODEL` prints the same. Each title links to the model's
equations, simplifications and things to try. A parameter marked † restarts the run when it changes.
[The reference](reference.md#summaries) lists each model's results.
"""


def cells(*texts):
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def section(model):
    lines = [f"### {model.name}", "", f"**[{model.title}](../resources/notes/{model.name}.md).** {model.about}"]
    lines += [f"{model.citation}.", "", cells("Parameter", "Meaning", "Takes", "Default"), "|---|---|---|---|"]
    for name, spec in model.params.specs().items():
        default = f"`{as_text(spec.default)}`" if spec.default not in ("", ()) else ""
        lines.append(cells(f"`{name}`{' †' * (not spec.control.live)}", spec.control.help, spec.expected, default))
    lines += ["", *(f"- Input `{role}`: {purpose}" for role, purpose in model.inputs.items())]
    lines.append(f"- Examples: {', '.join(f'`{name}`' for name in examples(model))}")
    return [*lines, f"- Views: {', '.join(f'`{view.name}`' for view in model.views)}", ""]


def page():
    lines = [OPENING, cells("Question", "Models"), "|---|---|"]
    for question, family in BY_QUESTION.items():
        lines.append(cells(question, ", ".join(f"[{model.name}](#{model.name})" for model in family)))
    lines.append("")
    for question, family in BY_QUESTION.items():
        lines += [f"## {question}", "", *(line for model in family for line in section(model))]
    return "\n".join(lines)

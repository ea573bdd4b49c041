"""The manual's pages of models, made from their declarations: an index, and a page for each family."""

from pathlib import Path

from cogsim.engine.examples import examples
from cogsim.engine.params import as_text
from cogsim.models import BY_QUESTION

DOCS = Path(__file__).parents[2] / "docs"
FOLDER = DOCS / "models"
NOTICE = "<!-- This page is written by: python -m tests.generated models -->"
INDEX_OPENING = """# The models

The models are sorted into families by the question that they answer. Each family has a page that gives its models'
parameters, inputs, examples and views, and `cogsim models MODEL` prints the same for one model. Both are generated from
the models' declarations. [The reference](reference.md#summaries) lists each model's results.
"""
FAMILY_OPENING = """Each model's title links to its equations, simplifications and things to try. A parameter marked †
restarts the run when it changes. [The reference](../reference.md#summaries) lists each model's results, and
[the index](../models.md) lists the other families.
"""


def table_row(*texts):
    return "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"


def file_name(family):
    """Return the name of the page for these models of one family, such as priors-alone.md."""
    return f"{family[0].family.lower().replace(' ', '-')}.md"


def section(model):
    """Return the lines that describe one model."""
    lines = [f"## {model.name}", "", f"**[{model.title}](../../resources/notes/{model.name}.md).** {model.about}"]
    lines += [f"{model.citation}.", "", table_row("Parameter", "Meaning", "Takes", "Default"), "|---|---|---|---|"]
    for name, spec in model.params.specs().items():
        heading = f"`{name}`" if spec.control.live else f"`{name}` †"
        default = f"`{as_text(spec.default)}`" if spec.default not in ("", ()) else ""
        lines.append(table_row(heading, spec.control.help, spec.expected, default))
    lines += ["", *(f"- Input `{role}`: {purpose}" for role, purpose in model.inputs.items())]
    lines.append(f"- Examples: {', '.join(f'`{name}`' for name in examples(model))}")
    return [*lines, f"- Views: {', '.join(f'`{view.name}`' for view in model.views)}", ""]


def family_page(question, family):
    lines = [NOTICE, "", f"# {family[0].family}", "", f"**{question}**", "", FAMILY_OPENING]
    for model in family:
        lines += section(model)
    return "\n".join(lines)


def index_page():
    lines = [NOTICE, "", INDEX_OPENING, table_row("Family", "Question", "Models"), "|---|---|---|"]
    for question, family in BY_QUESTION.items():
        page = f"{FOLDER.name}/{file_name(family)}"
        links = ", ".join(f"[{model.name}]({page}#{model.name})" for model in family)
        lines.append(table_row(f"[{family[0].family}]({page})", question, links))
    return "\n".join([*lines, ""])


def pages():
    """Return the text of the index and of each family's page, by path."""
    families = {FOLDER / file_name(family): family_page(question, family) for question, family in BY_QUESTION.items()}
    return {DOCS / "models.md": index_page(), **families}

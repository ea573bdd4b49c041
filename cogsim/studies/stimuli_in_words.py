"""Naming or writing out a study's stimuli, for its methods paragraph."""

from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import is_design
from cogsim.errors import quoted_list
from cogsim.studies.declaration import Condition
from cogsim.studies.study import Study

MAX_TEXT_LENGTH = 600  # stimuli that take more characters than this to write out are named instead


def describe_condition(study: Study, name: str, condition: Condition) -> str:
    """Return a condition's design or typed stimuli written out, or just a name if that text is long or absent."""
    table = study.tables.get(condition.data)
    text = design_notation.write(table) if table and is_design(table) else condition.text
    if text and len(text) <= MAX_TEXT_LENGTH:
        one_line = " / ".join(text.strip().splitlines())
        return f"{name}: {one_line}" if len(study.declared.conditions) > 1 else one_line
    return name or condition.example or (table.source if table else "")


def describe_stimuli(study: Study) -> str:
    """Return a phrase such as " on the conditions 'a' and 'b'", with its leading space, or "" if they have no names."""
    names = [describe_condition(study, name, each) for name, each in study.declared.conditions.items()]
    if not any(names):
        return ""
    return f" on {'the stimuli' if len(names) == 1 else 'the conditions'} {quoted_list(names, 100)}"

"""Whether responses are choices or numbers, and whether they suit the response rule."""

from collections.abc import Sequence

import numpy as np

from cogsim.data.cells import is_number
from cogsim.data.columns import Column
from cogsim.data.domains.trials.columns import texts_of
from cogsim.data.domains.trials.questions import toml
from cogsim.data.table import Table
from cogsim.errors import InputError, Question, listed
from cogsim.fitting.response_rules import RULES, ChoiceRule
from cogsim.fitting.responses import place_of

FEWEST_RESPONSES = 30  # among fewer, a category may go unchosen by chance


def are_choices(column: Column, given: Sequence[str], options: Sequence[str], rule: str | None) -> bool:
    """`given` is every response that anyone gave, and `options` what the model chooses among, or its lone prediction.

    A few whole numbers are choices even if one is no option, since that is how labs write "no response".
    """
    if column.kind_is_declared or column.is_categorical:
        return column.is_categorical
    if len(options) > 1 and not strangers_among(given, options):
        return True
    if any(float(text) % 1 for text in given):
        return False
    if rule and not isinstance(RULES[rule], ChoiceRule):
        return len(options) > 1 and len(given) <= len(options) + 1
    return len(given) <= max(len(options), 2) + 1 or (len(options) > 1 and not strangers_among(options, given))


def strangers_among(given: Sequence[str], options: Sequence[str]) -> list[str]:
    def is_option(text: str) -> bool:
        try:
            place_of(text, options, "option")
        except InputError:
            return False
        return True

    return [text for text in given if not is_option(text)]


def check_responses(column: Column, given: Sequence[str], options: Sequence[str], rule: str | None) -> None:
    choices = are_choices(column, given, options, rule)
    if_ratings = ""
    if all(map(is_number, given)):
        if_ratings = f" If they are ratings, read them with columns = {toml({column.name: 'continuous'})}."
    if choices and rule and not isinstance(RULES[rule], ChoiceRule):
        raise InputError(
            f"The rule '{rule}' is for numbers, but the responses in '{column.name}' are choices: {listed(given, 4)}. "
            f"Use a rule for choices, such as 'lapse' or 'logistic'.{if_ratings}"
        )
    if not (choices or (rule and isinstance(RULES[rule], ChoiceRule))):
        return
    if len(options) > 1 and (strangers := strangers_among(given, options)):
        meanings = dict.fromkeys(strangers[:6], "" if len(strangers) < len(given) else "ITS CATEGORY")
        raise Question(
            f"The responses in '{column.name}' include {listed(strangers, 4)}, but the categories are "
            f'{listed(options, 6)}. Say what each means, with "" for no response: read them with '
            f"codes = {toml({column.name: meanings})}.{if_ratings}"
        )
    if len(options) == 1 and len(given) > 2:
        raise Question(
            f"The model predicts yes or no, but the responses in '{column.name}' include {listed(given, 4)}. If one "
            f"means no response, read them with codes = {toml({column.name: {'THAT ONE': ''}})}.{if_ratings}"
        )


def check_categories(table: Table) -> None:
    """A label that nobody ever chose is more likely a code for "no feedback" than a category."""
    (response,), label = table.columns_with("response"), table.label
    if (
        label is None
        or table.columns[label].kind_is_declared
        or np.isfinite(table.values[:, response]).sum() < FEWEST_RESPONSES
    ):
        return
    given, categories, heading = (
        sorted(texts_of(table, response)),
        sorted(texts_of(table, label)),
        table.column_names[label],
    )
    if len(given) > 1 and not strangers_among(given, categories) and (unchosen := strangers_among(categories, given)):
        raise Question(
            f"No response is ever {listed(unchosen, 4)}, which '{heading}' has as a category. If it means "
            f"no feedback, read it with codes = {toml({heading: dict.fromkeys(unchosen[:4], '')})}. "
            f"If it is a category, declare '{heading}' categorical."
        )

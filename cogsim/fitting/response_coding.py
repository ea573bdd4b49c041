"""Deciding whether people's responses are choices or ratings, and checking that they suit the model and its rule."""

from collections.abc import Sequence

import numpy as np

from cogsim.data.cells import is_number
from cogsim.data.columns import Column
from cogsim.data.domains.trials.columns import distinct_texts
from cogsim.data.domains.trials.questions import inline_toml
from cogsim.data.table import Table
from cogsim.engine.response_rules import RULES, ChoiceRule
from cogsim.errors import InputError, Question, quoted_list
from cogsim.fitting.responses import index_of_name

MIN_RESPONSES = 30  # with fewer responses than this, a category may go unchosen by chance


def are_choices(column: Column, given: Sequence[str], options: Sequence[str], rule: str | None) -> bool:
    """Return True if a column of responses holds choices, and False if it holds ratings or other numbers.

    `given` lists the distinct responses that anyone gave. `options` names what the model chooses among, or its single
    prediction, and `rule` is the response rule that the study names, if any. A few whole numbers count as choices even
    if one of them is not an option, since that is how labs write "no response".
    """
    if column.kind_is_declared or column.is_categorical:
        return column.is_categorical
    if len(options) > 1 and not unmatched_texts(given, options):
        return True
    if any(float(text) % 1 for text in given):
        return False
    if rule and not isinstance(RULES[rule], ChoiceRule):
        return len(options) > 1 and len(given) <= len(options) + 1
    return len(given) <= max(len(options), 2) + 1 or (len(options) > 1 and not unmatched_texts(options, given))


def unmatched_texts(given: Sequence[str], options: Sequence[str]) -> list[str]:
    """Return those of the `given` texts that match none of the `options`."""

    def is_option(text: str) -> bool:
        try:
            index_of_name(text, options, "option")
        except InputError:
            return False
        return True

    return [text for text in given if not is_option(text)]


def check_responses(column: Column, given: Sequence[str], options: Sequence[str], rule: str | None) -> None:
    """Raise an InputError that says how to recode the responses, if they do not suit the model's options or the rule.

    The arguments are those of `are_choices`.
    """
    holds_choices = are_choices(column, given, options, rule)
    rule_is_for_choices = bool(rule and isinstance(RULES[rule], ChoiceRule))
    if_ratings = ""
    if all(map(is_number, given)):
        if_ratings = f" If they are ratings, read them with columns = {inline_toml({column.name: 'continuous'})}."
    if holds_choices and rule and not rule_is_for_choices:
        raise InputError(
            f"The rule '{rule}' is for numbers, but the responses in '{column.name}' are choices: "
            f"{quoted_list(given, 4)}. "
            f"Use a rule for choices, such as 'lapse' or 'logistic'.{if_ratings}"
        )
    if not (holds_choices or rule_is_for_choices):
        return
    if len(options) > 1 and (unmatched := unmatched_texts(given, options)):
        meanings = dict.fromkeys(unmatched[:6], "" if len(unmatched) < len(given) else "ITS CATEGORY")
        raise Question(
            f"The responses in '{column.name}' include {quoted_list(unmatched, 4)}, but the categories are "
            f'{quoted_list(options, 6)}. Say what each means, with "" for no response: read them with '
            f"codes = {inline_toml({column.name: meanings})}.{if_ratings}"
        )
    if len(options) == 1 and len(given) > 2:
        raise Question(
            f"The model predicts yes or no, but the responses in '{column.name}' include "
            f"{quoted_list(given, 4)}. If one "
            f"means no response, read them with codes = {inline_toml({column.name: {'THAT ONE': ''}})}.{if_ratings}"
        )


def check_categories(table: Table) -> None:
    """Raise an error that asks the user about any category label in a table of responses that no participant chose.

    Such a label is more likely to be a code for "no feedback" than a category.
    """
    (response,) = table.columns_with("response")
    label = table.label
    if (
        label is None
        or table.columns[label].kind_is_declared
        or np.isfinite(table.values[:, response]).sum() < MIN_RESPONSES
    ):
        return
    given = sorted(distinct_texts(table, response))
    categories = sorted(distinct_texts(table, label))
    heading = table.column_names[label]
    if len(given) > 1 and not unmatched_texts(given, categories) and (unchosen := unmatched_texts(categories, given)):
        raise Question(
            f"No response is ever {quoted_list(unchosen, 4)}, which '{heading}' has as a category. If it means "
            f"no feedback, read it with codes = {inline_toml({heading: dict.fromkeys(unchosen[:4], '')})}. "
            f"If it is a category, declare '{heading}' categorical."
        )

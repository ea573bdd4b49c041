"""Finding the keys of a study's file that would have no effect. Such a key is probably a mistake, so it is refused."""

from collections.abc import Iterator
from itertools import chain, product

from cogsim.errors import InputError
from cogsim.fitting.settings import DeclaredBounds
from cogsim.studies.declaration import Declaration

# The top-level keys that only some kinds of study use.
KINDS_THAT_USE = {
    "orders": ("simulate", "fit", "recover"),
    "measures": ("simulate",),
    "block": ("simulate",),
    "starts": ("fit", "recover"),
    "method": ("fit", "recover"),
    "draws": ("fit", "recover"),
    "group_spread": ("fit", "recover"),
    "selection_prior": ("fit",),
    "folds": ("fit", "compare"),
    "participants": ("recover",),
    "name_participants": ("fit",),
}
# The keys of [responses] that need a table of responses, and those that need it to hold each participant's trials.
TABLE_KEYS = ("read", "response", "participant", "condition", "item", "label", "outcome", "stimuli", "by")
OWN_TRIAL_KEYS = ("label", "outcome", "stimuli")
ONLY_FOR_POSTERIORS = 'it is only for method = "bayes" or "hierarchical"'


UnusedKeys = Iterator[tuple[tuple[str, ...], str]]  # the path to each key, and why it has no effect


def unused_keys(declared: Declaration) -> UnusedKeys:
    """Yield the path of each key that would have no effect, and the reason. Keys at their defaults are not counted."""
    return chain(
        unused_top_level_keys(declared), unused_response_keys(declared), unused_condition_and_model_keys(declared)
    )


def unused_top_level_keys(declared: Declaration) -> UnusedKeys:
    """Yield the path of each key at the top of a study's file that would have no effect, and the reason."""
    kind = declared.kind
    given = declared.model_dump(include=set(KINDS_THAT_USE), exclude_defaults=True)
    for key, kinds in KINDS_THAT_USE.items():
        if key in given and kind not in kinds:
            yield (key,), f"it is only for kind = {' or '.join(map(quoted, kinds))}"
    if "draws" in given and declared.method == "ml":
        yield ("draws",), ONLY_FOR_POSTERIORS
    if "group_spread" in given and declared.method != "hierarchical":
        yield ("group_spread",), 'it is only for method = "hierarchical"'
    if "selection_prior" in given and len(declared.models) == 1:
        yield ("selection_prior",), "there is only one model to select"
    if declared.folds == 1:
        yield ("folds",), "one fold leaves nothing to learn from. Give 2 or more, or 0 for none"
    if kind in ("fit", "recover") and "orders" in given and not declared.conditions:
        yield ("orders",), "each participant's own trials are met in the order recorded"


def unused_response_keys(declared: Declaration) -> UnusedKeys:
    """Yield the path of each key under [responses] that would have no effect, and the reason."""
    kind = declared.kind
    given = list(declared.responses.model_dump(exclude={"data"}, exclude_defaults=True))
    if declared.responses.data is not None:
        given.insert(0, "data")
    for key in given:
        if kind not in ("fit", "recover"):
            yield ("responses", key), "only a fit has 'responses'. Add kind = \"fit\" at the top of the study"
        elif key == "rule_params" and kind == "fit":
            yield ("responses", key), 'they set the noise only for kind = "recover". To hold them in a fit, use "hold"'
        elif key == "priors" and declared.method == "ml":
            yield ("responses", key), ONLY_FOR_POSTERIORS
        elif key == "check_by" and kind != "fit":
            yield ("responses", key), "only a fit has a predictive check"
        elif key in TABLE_KEYS and declared.responses.data is None:
            yield ("responses", key), "there is no table of responses. Give its 'data'"
        elif key in OWN_TRIAL_KEYS and declared.conditions:
            yield ("responses", key), "the stimuli come from the study's conditions, not from the responses' table"


def unused_condition_and_model_keys(declared: Declaration) -> UnusedKeys:
    """Yield the path of each key of a condition or a model that would have no effect, and the reason."""
    for name, condition in declared.conditions.items():
        if condition.read and condition.data is None:
            yield ("conditions", name, "read"), "the condition has no 'data' to read"
    for name, learner in declared.models.items():
        for parameter in learner.priors:
            if parameter not in learner.fit:
                yield ("models", name, "priors", parameter), "it is not fitted. Give its bounds under 'fit'"
            elif declared.method == "ml":
                yield ("models", name, "priors", parameter), ONLY_FOR_POSTERIORS
        for parameter, value in learner.params.items():
            if parameter in learner.vary or parameter in declared.vary:
                yield ("models", name, "params", parameter), "it is also varied. Keep one"
            elif parameter in learner.fit and not is_within(value, learner.fit[parameter]):
                why = "it is also fitted, as one number. Keep one, or give a number within its bounds to search from"
                yield ("models", name, "params", parameter), why


def quoted(word: str) -> str:
    return f'"{word}"'


def is_within(value: object, bounds: DeclaredBounds) -> bool:
    return isinstance(value, int | float) and isinstance(bounds, tuple) and bounds[0] <= value <= bounds[1]


def check_keys(declared: Declaration) -> None:
    """Raise InputError if keys of a study contradict each other, or if one would have no effect."""
    declared_models = declared.models.values()
    is_fit = declared.kind in ("fit", "recover")
    if not is_fit and any(model.fit for model in declared_models):
        raise InputError("Only a fit has 'fit' and 'responses'. Add kind = \"fit\" at the top of the study.")
    if is_fit and (declared.vary or any(model.vary for model in declared_models)):
        raise InputError("In a fit nothing is varied. Give a parameter's bounds under 'fit', or hold it.")
    if declared.method == "hierarchical" and declared.responses.by == "group":
        raise InputError(
            'A hierarchical fit gives each participant their own parameters, so it cannot have by = "group".'
        )
    for condition, model in product(declared.conditions.values(), declared_models):
        if given_twice := condition.params.keys() & {*model.params, *model.fit, *model.vary, *declared.vary}:
            raise InputError(f"{next(iter(given_twice))} is given both for a condition and for a model. Keep one.")
    if first_unused := next(unused_keys(declared), None):
        path, why = first_unused
        raise InputError(f"In the study, {'.'.join(filter(None, path))} would have no effect: {why}.")

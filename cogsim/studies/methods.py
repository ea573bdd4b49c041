"""A study as a paragraph for a paper's methods."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from cogsim import models
from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import is_design
from cogsim.engine.params import as_text
from cogsim.engine.protocol import Algorithm
from cogsim.engine.setup import Setup
from cogsim.errors import listed, plural
from cogsim.fitting.learners import count_of_orders
from cogsim.fitting.optimiser import WIDE
from cogsim.fitting.response_rules import IN_WORDS, RULES
from cogsim.studies.checking import REPLICAS
from cogsim.studies.declaration import Condition, Declaration
from cogsim.studies.fits.participants import AS_MET, subjects_in
from cogsim.studies.results import Results
from cogsim.studies.study import Study, for_model, values_of
from cogsim.studies.tidy import rows_of

LONGEST_TEXT = 600  # characters
DERIVED = {"= auto": "set automatically", "= learn": "learnt"}
ORDERS = {"given": "in the order given", "shuffled": "in an order of its own", "all": "in one of all possible orders"}


def methods(study: Study, results: Results) -> str:
    """It tells of the models that gave results, and of no others."""
    declared, setups = study.declared, setups_in(study, results)
    if not setups:
        return ""
    first, *procedure = PROCEDURES[declared.kind](study, results)
    said = [f"We used cogsim {version('cogsim')} to {first}."]
    said += [sentence for name in setups for sentence in model_in_words(study, name, setups)]
    failed = f"Of {results.cells:,} cells, {len(results.failures):,} failed and were left out."
    said += [*procedure, f"The random seed was {declared.seed}.", failed * bool(results.failures)]
    return " ".join(filter(None, said))


def setups_in(study: Study, results: Results) -> dict[str, list[Setup]]:
    """Of each model: one for each condition and for each choice that was varied, such as of an algorithm."""
    found = defaultdict(list)
    for table in [results.tables[name] for name in ("means", "fits", "comparison") if results.tables.get(name)][:1]:
        specs = [
            spec for each in study.declared.models.values() for spec in models.find(each.model).params.specs().values()
        ]
        factors = ["model", *table.keys() & {"condition", *(spec.name for spec in specs if spec.kind != "number")}]
        keys = zip(*(table[name] for name in factors), strict=True)
        for (model, *_), cell in dict(zip(keys, table["cell"], strict=True)).items():
            found[model].append(results.setup_of(cell, 1))
    return found


def model_in_words(study: Study, name: str, told: Mapping[str, Sequence[Setup]]) -> Iterator[str]:
    setups = told[name]
    declared, model, algorithms = study.declared, setups[0].model, [setup.algorithm() for setup in setups]
    learner, specs = declared.models[name], model.params.specs()
    settings = {}
    for key in dict.fromkeys(key for setup in setups for key in setup.in_force()):
        values = [each.params[key] for each in declared.conditions.values() if key in each.params]
        texts = dict.fromkeys(as_text(each, 6) for each in [*values, *(dict(setup.params)[key] for setup in setups)])
        idle = (key == "shuffle" and declared.orders != "given" and declared.kind != "compare") or (
            key in AS_MET and not declared.conditions
        )
        if specs[key].control.sampled_under and not idle:
            words = f"= {' or '.join(texts)}{', by condition' * (len(texts) > 1)}"
            settings[key] = DERIVED.get(words, words)
    for key, given in (for_model(model.name, declared.vary) | learner.vary).items():
        settings[key] = f"varied over {', '.join(as_text(value) for value in values_of(specs[key], given))}"
    settings |= {key: f"free between {low:g} and {high:g}" for key, (low, high) in learner.fit.items()}
    called = {key: f"{specs[key].control.label} {specs[key].control.symbol}".strip() for key in settings}
    first = next(other for other in told if declared.models[other].model == model.name)
    if first == name:
        yield f"The model '{name}' was cogsim's '{model.title}' ({model.citation}). {model.assumes}"
    else:
        yield f"The model '{name}' was the same as '{first}', but for what follows."
    if all(specs[key].kind == "number" for key in learner.fit):  # or the method differs from fit to fit
        yield " In other cells: ".join(dict.fromkeys(algorithm.method for algorithm in algorithms))
    yield f"Its settings were: {'; '.join(f'{called[key]} {text}' for key, text in settings.items())}." * bool(settings)
    if chains := [algorithm for algorithm in algorithms if not algorithm.one_pass]:
        dropped = " or ".join(dict.fromkeys(burn_in_words(each, declared.sweeps) for each in chains))
        length = f"{plural(declared.chains, 'chain')} of {plural(declared.sweeps, 'sweep')}"
        yield f"Each run had {length}, of which the first {dropped} were discarded."
    yield averaging_in_words(declared, setups, algorithms)


def burn_in_words(algorithm: Algorithm[Any], sweeps: int) -> str:
    warm_up = algorithm.warm_up(algorithm.start(np.random.default_rng(0)))
    if warm_up >= sweeps:
        return f"{sweeps // 2:,} (too few: the warm-up lasts {warm_up:,})"
    return f"{max(sweeps // 2, warm_up):,}"


def averaging_in_words(declared: Declaration, setups: Sequence[Setup], algorithms: Sequence[Algorithm[Any]]) -> str:
    if declared.kind == "simulate":
        return ""
    learners = plural(declared.learners, "learner")
    known = not (declared.conditions and declared.responses.data)  # each participant's order, or there are none
    if declared.kind == "compare" or known or declared.orders == "given":
        averaged = any(each.random and (each.one_pass or declared.kind != "compare") for each in algorithms)
        return f"Its predictions were the mean of {learners}." * averaged
    if declared.orders == "shuffled":
        return f"Its predictions were the mean of {learners}, each given the stimuli in a random order."
    count = f"{count_of_orders(len(setups[0].data)):,} " * (len(declared.conditions) == 1)
    return f"Its predictions were the mean over all {count}orders of the stimuli."


def condition_in_words(study: Study, name: str, condition: Condition) -> str:
    """A design is written out, as a name tells a reader nothing."""
    table = study.tables.get(condition.data)
    text = design_notation.write(table) if table and is_design(table) else condition.text
    if text and len(text) <= LONGEST_TEXT:
        return f"{name}: " * (len(study.declared.conditions) > 1) + " / ".join(text.strip().splitlines())
    return name or condition.example or (table.source if table else "")


def stimuli_in_words(study: Study) -> str:
    names = [condition_in_words(study, name, each) for name, each in study.declared.conditions.items()]
    return f" on {'the stimuli' if len(names) == 1 else 'the conditions'} {listed(names, 100)}" * any(names)


def simulating(study: Study, results: Results) -> Iterator[str]:
    declared, means = study.declared, results.tables["means"]
    count = "one learner for every order" if declared.orders == "all" else plural(declared.learners, "learner")
    yield f"simulate {count} per cell{stimuli_in_words(study)}"
    yield f"Each learner met the stimuli {ORDERS[declared.orders]}, and had the same seed and order in every cell."
    blocks = f", averaged over {declared.block} rows at a time" * (declared.block > 1)
    yield f"We measured {listed(list(dict.fromkeys(means['measure'])), 100)}{blocks}."
    yield "Intervals are 95% t intervals of the mean over learners." * (max(means["n"]) > 1)


def searching(study: Study, fits: Mapping[str, list[Any]]) -> Iterator[str]:
    for rule in dict.fromkeys(fits["rule"]):
        own = f", with {listed(list(RULES[rule].usual))} also free" * bool(RULES[rule].usual)
        yield f"Given a model's prediction p, {IN_WORDS[rule]}{own}."
    if any(each.fit for each in study.declared.models.values()):
        starts = plural(study.declared.starts, "point")
        yield f"The likelihood was maximised by Nelder–Mead searches from the best {starts} of a Halton scan."


def fitting(study: Study, results: Results) -> Iterator[str]:
    declared, fits = study.declared, results.tables["fits"]
    sittings = [each for own in subjects_in(study)[0].values() for each in own]
    people, blank = {each.participant for each in sittings}, sum(each.unanswered for each in sittings)
    count = sum(dict(zip(fits["participant"], fits["responses"], strict=True)).values())
    how = {"participant": ", separately for each", "group": ", with one set of parameters for all"}
    yield (
        f"fit {plural(len(set(fits['model'])), 'model')} by maximum likelihood to {plural(count, 'response')} of "
        f"{plural(len(people), 'participant')} ({study.tables[declared.responses.data].source})"
        f"{how[declared.responses.by] * (len(people) > 1)}"
    )
    if trials := sittings[0].stimuli:
        yield f"Each model met each participant's trials in the order recorded, as {listed(trials.column_names, 30)}."
    else:
        yield f"The models were run{stimuli_in_words(study)}."
    yield f"{plural(blank, 'row')} had no response, and did not count in the likelihood." * bool(blank)
    yield from searching(study, fits)
    bounded = {row["cell"] for row in rows_of(results.tables["parameters"]) if row["at_bound"]}
    yield f"In {len(bounded):,} of {plural(len(fits['cell']), 'fit')}, a parameter ended at its bound." * bool(bounded)
    if "comparison" in results.tables:
        held_out = f", and by the log likelihood of held-out responses in {declared.folds_in_force} folds"
        units = "participants" if len(people) > 1 else "responses"
        yield f"Models were compared by AIC and BIC{held_out * ('held_out' in fits)}."
        yield f"Differences between them are paired, with standard errors over {units}."
    yield f"The predictive check rests on {REPLICAS} sets of responses simulated at the fitted parameters."


def recovering(study: Study, results: Results) -> Iterator[str]:
    declared, rule = study.declared, RULES[results.tables["fits"]["rule"][0]]
    real = declared.responses.data and f" on the trials of {study.tables[declared.responses.data].source}"
    yield (
        f"simulate {declared.participants} participants from each model{real or stimuli_in_words(study)}, "
        "and to fit every model to each"
    )
    yield f"True values were drawn evenly within the bounds, by the log where those span a factor of {WIDE} or more."
    if not declared.responses.data and declared.orders != "given":
        yield "Each participant met the stimuli in an order of their own, which the fits were given."
    yield from searching(study, results.tables["fits"])
    if noise := {**rule.usual, **declared.responses.rule_params}:
        yield f"The simulated participants had {', '.join(f'{key} = {as_text(each)}' for key, each in noise.items())}."


def comparing(study: Study, results: Results) -> Iterator[str]:
    table = results.tables["comparison"]
    yield f"compare models{stimuli_in_words(study)}"
    if "held_out" in table:
        scores = listed(list(dict.fromkeys(table["score"])))
        yield f"The score was {scores}, summed over data not yet seen, in {study.declared.folds_in_force} folds."
    if results.tables["checks"]:
        yield f"Statistics of the data were set beside those of {REPLICAS} replicas from each posterior."


PROCEDURES = {"simulate": simulating, "fit": fitting, "recover": recovering, "compare": comparing}

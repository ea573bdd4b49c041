"""The part of a study's methods paragraph that says how models were fitted, compared and checked."""

from collections.abc import Iterator

from cogsim.engine.params import as_text
from cogsim.engine.response_rules import RULES, ChoiceRule
from cogsim.errors import plural, quoted_list
from cogsim.fitting.fit_record import MONTE_CARLO_REPEATS
from cogsim.fitting.posterior_sampling import CHAINS
from cogsim.fitting.predictive_checks import SIMULATED_RESPONSE_SETS
from cogsim.fitting.search_space import LOG_SCALE_RATIO
from cogsim.studies.fits.participants import subjects_in
from cogsim.studies.results import Results
from cogsim.studies.stimuli_in_words import describe_stimuli
from cogsim.studies.study import Study
from cogsim.studies.tidy import group_rows, rows_of

METHOD_PHRASES = {
    "ml": "by maximum likelihood",
    "bayes": "by Bayesian inference",
    "hierarchical": "by hierarchical Bayesian inference",
}


def describe_fit(study: Study, results: Results) -> Iterator[str]:
    """Yield the words that complete "We used cogsim to…" for a fit, and then the sentences on its procedure."""
    declared, fits = study.declared, results.tables["fits"]
    subjects, _ = subjects_in(study)
    sessions = [session for own_sessions in subjects.values() for session in own_sessions]
    participants = {session.participant for session in sessions}
    response_count = sum(dict(zip(fits["participant"], fits["responses"], strict=True)).values())
    aim = (
        f"fit {plural(len(set(fits['model'])), 'model')} {METHOD_PHRASES[declared.method]} to "
        f"{plural(response_count, 'response')} of {plural(len(participants), 'participant')} "
        f"({study.tables[declared.responses.data].source})"
    )
    if len(participants) > 1 and declared.method != "hierarchical":
        is_separate = declared.responses.by == "participant"
        aim += ", separately for each" if is_separate else ", with one set of parameters for all"
    yield aim
    if trials := sessions[0].stimuli:
        yield (
            f"Each model met each participant's trials in the order recorded, as "
            f"{quoted_list(trials.column_names, 30)}."
        )
        if len(sessions) > len(participants):
            yield "It began afresh in each of a participant's conditions, with the same parameters."
    else:
        yield f"The models were run{describe_stimuli(study)}."
    if blank := sum(session.unanswered_count for session in sessions):
        yield f"{plural(blank, 'row')} had no response, and did not count in the likelihood."
    yield from describe_estimation(study, results)
    if at_bound := [row for row in rows_of(results.tables["parameters"]) if row["at_bound"]]:
        counts = "; ".join(f"{name} in {len(rows):,}" for name, rows in group_rows(at_bound, "parameter").items())
        in_how_many = f"{len(group_rows(at_bound, 'cell')):,} of {plural(len(fits['cell']), 'fit')}"
        yield f"In {in_how_many}, a parameter ended at its bound ({counts})."
    if errors := [error for error in fits.get("monte_carlo_error", ()) if error]:
        yield (
            f"Where a model left something to chance, its log likelihood had a standard deviation of at most "
            f"{max(errors):.2g} over {MONTE_CARLO_REPEATS} fresh sets of learners."
        )
    yield from describe_model_comparison(study, results, "participants" if len(participants) > 1 else "responses")
    values = "the fitted parameters" if declared.method == "ml" else "as many draws from each posterior"
    yield f"The predictive check rests on {SIMULATED_RESPONSE_SETS} sets of responses simulated at {values}."


def describe_estimation(study: Study, results: Results) -> Iterator[str]:
    """Yield the sentences on the response rules, and on how the parameters and their intervals were found."""
    declared = study.declared
    for name in dict.fromkeys(results.tables["fits"]["rule"]):
        rule = RULES[name].holding(declared.responses.hold, name)
        parts = [f"{quoted_list(list(rule.free))} also free"] if rule.free else []
        parts += [f"'{key}' held at {as_text(value, 6)}" for key, value in rule.held.items()]
        yield f"Given a model's prediction p, {rule.description}{', with ' if parts else ''}{' and '.join(parts)}."
    if declared.method == "ml":
        if any(each.fit for each in declared.models.values()):
            starts = plural(declared.starts, "point")
            yield f"The likelihood was maximised by Nelder–Mead searches from {starts} or more of a Halton scan."
        yield "Intervals are 95% profile-likelihood intervals, cut off at the bounds."
        return
    yield from describe_priors(study, results)
    counts = list(filter(None, results.tables["fits"].get("draws_kept", ()))) or [declared.draws]
    kept = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    yield (
        f"Posteriors were sampled by {CHAINS} chains of Metropolis steps with differential evolution (ter Braak & "
        f"Vrugt, 2008), each of which kept {kept} draws after {declared.draws:,} of warm-up. Estimates are posterior "
        "medians, with central 95% intervals."
    )


def describe_priors(study: Study, results: Results) -> Iterator[str]:
    """Yield the sentences on the priors of the parameters and, in a hierarchical fit, on the group's distribution."""
    declared = study.declared
    if declared.method == "hierarchical":
        yield (
            "Each parameter was mapped to a standard normal score through its prior's distribution function. The "
            "participants' scores were normal and independent between parameters, with a Normal(0, 1) prior on their "
            f"mean and a half-Normal({declared.group_spread:g}) prior on their standard deviation, so that the "
            "group's median had the prior that follows."
        )
    rows = [row for row in rows_of(results.tables["parameters"]) if row.get("prior_distribution")]
    by_owner: dict[str, dict[str, str]] = {}
    for row in sorted(rows, key=lambda row: row.get("of") == "rule"):
        owner = "the response rule" if row.get("of") == "rule" else f"'{row['model']}'"
        by_owner.setdefault(owner, {})[f"{row['parameter']} ~ {row['prior_distribution']}"] = ""
    for owner, priors in by_owner.items():
        yield f"The priors of {owner} were: {'; '.join(priors)}."


def describe_model_comparison(study: Study, results: Results, units: str) -> Iterator[str]:
    """Yield the sentences on the criteria, on random-effects selection and on the baseline."""
    declared, tables = study.declared, results.tables
    if "baseline" not in tables and "comparison" not in tables:
        return
    criteria = "AIC and BIC"
    if "held_out" in tables["fits"]:
        criteria += f", and by the log likelihood of held-out responses in {declared.folds_in_force} folds"
        criteria += " (responses were divided at random, and the model met every trial in each fold)"
    if declared.method != "ml":
        is_hierarchical = declared.method == "hierarchical"
        given = ", under the group distribution that the other participants gave" if is_hierarchical else ""
        criteria = (
            f"each participant's log evidence{given}, from bridge sampling (Meng & Wong, 1996). From each "
            f"participant's maximum likelihood, they were also compared by {criteria}"
        )
    yield f"Models were compared by {criteria}."
    is_choice = isinstance(RULES[tables["fits"]["rule"][0]], ChoiceRule)
    constant = "a constant probability of each choice" if is_choice else "a constant mean and Gaussian noise"
    who = "each participant" if declared.responses.by == "participant" else "the group"
    yield f"Each was also compared with a baseline that learnt nothing, in which {who} had {constant}."
    yield f"Differences are paired, with standard errors over {units}."
    if "selection" in tables:
        evidence = ", with −BIC/2 for the log evidence" if declared.method == "ml" else ""
        yield (
            "Protected exceedance probabilities came from random-effects model selection (Stephan et al., 2009; Rigoux "
            f"et al., 2014), under a Dirichlet prior of {declared.selection_prior:g} for each model{evidence}."
        )


def describe_recovery(study: Study, results: Results) -> Iterator[str]:
    """Yield the words that complete "We used cogsim to…" for a parameter and model recovery, and then its procedure."""
    declared = study.declared
    if declared.responses.data:
        stimuli = f" on the trials of {study.tables[declared.responses.data].source}"
    else:
        stimuli = describe_stimuli(study)
    yield (
        f"simulate {declared.participants} participants from each model{stimuli}, and to fit every model to each "
        f"{METHOD_PHRASES[declared.method]}"
    )
    yield (
        f"True values were drawn evenly within the bounds, by the log where those span a factor "
        f"of {LOG_SCALE_RATIO} or more."
    )
    if not declared.responses.data and declared.orders != "given":
        yield "Each participant met the stimuli in an order of their own, which the fits were given."
    yield from describe_estimation(study, results)
    rules = [
        {
            "model": row["generated_by"],
            "values": ", ".join(f"{key} = {as_text(row[key])}" for key in RULES[row["rule"]].defaults),
        }
        for row in rows_of(results.tables["rules"])
    ]
    by_values = group_rows(rules, "values")
    for values, rows in by_values.items():
        whose = f" of {quoted_list([row['model'] for row in rows])}" if len(by_values) > 1 else ""
        if values:
            yield f"The simulated participants{whose} had {values}."
    if (
        declared.responses.data
        and not study.first_release_defaults
        and not declared.responses.rule_params
        and any(by_values)
    ):
        yield "Those are the medians of each model's maximum-likelihood fits to the real participants."

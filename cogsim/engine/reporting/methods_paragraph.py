"""Describing a run in a paragraph for a paper's methods section."""

from importlib.metadata import version
from typing import Any

import numpy as np

from cogsim.engine.convergence import convergence_of, format_rhat
from cogsim.engine.params import as_text, changes_in_words
from cogsim.engine.posterior import burn_in, summary_if_any
from cogsim.engine.protocol import Algorithm
from cogsim.engine.replay import change_log, position_in_words
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.tempering import sweeps_between_exchanges, tuning_sweeps
from cogsim.errors import plural

DIAGNOSTICS_CITATION = "Vehtari, Gelman, Simpson, Carpenter & Bürkner, 2021"


def methods(run: Run) -> str:
    """Return a paragraph that describes the run's model, data, settings, inference, changes and convergence."""
    setup = run.setup
    algorithm = run.algorithm
    sentences = [model_in_words(setup), data_in_words(setup), settings_in_words(run)]
    if priors := algorithm.describe_hyperpriors():
        sentences.append(f"The priors on those that were learnt were {'; '.join(priors)}.")
    sentences += [algorithm.method, describe_tempering(algorithm), progress_in_words(run)]
    if log := change_log(run.chains.segments):
        changes = "; ".join(
            f"{position_in_words(each.position, algorithm.one_pass)} we {each.description}" for each in log
        )
        if first_values := changes_in_words(run.chains.segments[0].params, setup.params):
            sentences.append(f"The run began with {first_values}, and was changed on the way: {changes}.")
        else:
            sentences.append(f"The run was changed on the way: {changes}.")
    return " ".join(filter(None, [*sentences, convergence_in_words(run)]))


def model_in_words(setup: Setup) -> str:
    model = setup.model
    used = f"We used the model '{model.title}' of cogsim {version('cogsim')} ({model.citation})."
    return f"{used} {model.assumptions(setup)}"


def data_in_words(setup: Setup) -> str:
    """Describe the data's source, size and missing cells, and any further inputs. Returns '' if there are no data."""
    data = setup.data
    if not data.values.size:
        return ""
    if shape := data.picture_shape:
        size = f"{plural(len(data), 'image')} of {shape[1]} × {shape[0]} pixels"
    else:
        size = f"{plural(len(data), 'row')} of {plural(len(data.columns), 'column')}"
    if missing := int(np.isnan(data.values).sum()):
        size += (
            f", with {plural(missing, 'cell')} {'hidden in tests' if setup.model.stimuli == 'trials' else 'missing'}"
        )
    further = "".join(f" The input '{role}' was {table.source}." for role, table in setup.inputs.items())
    return f"The data ({data.source}) were {size}.{further}"


def settings_in_words(run: Run) -> str:
    """Return a sentence that lists the parameters that had an effect, saying which were learnt or set automatically."""
    specs = run.setup.params.specs()
    resolved = run.chains.resolved_params()
    phrases = []
    for name, value in run.setup.params_in_effect().items():
        control = specs[name].control
        label = f"{control.label} {control.symbol}".strip()
        if value == "learn" and run.algorithm.one_pass and name in resolved:
            phrases.append(f"{label} learnt ({as_text(resolved[name])})")
        elif value == "learn":
            phrases.append(f"{label} learnt")
        elif value == "estimate":
            phrases.append(f"{label} = {as_text(resolved.get(name, value))} (estimated from the data, and then held)")
        elif value == "auto" and name in resolved:
            phrases.append(f"{label} = {as_text(resolved[name])} (set automatically)")
        elif value == "same" and name in resolved:
            phrases.append(f"{label} = {as_text(resolved[name])}")
        elif value != "auto" and control.sampled_under:
            phrases.append(f"{label} = {as_text(value)}")
    return f"The settings were: {'; '.join(phrases)}."


def progress_in_words(run: Run) -> str:
    """Return a sentence on how far the run went, with its seed and, for Markov chains, the draws that were kept."""
    algorithm = run.algorithm
    seed = f"random seed {run.setup.seed}"
    if algorithm.one_pass:
        taken = f"The results are after {algorithm.describe_progress(run.position.decisions)}"
        return f"{taken}, with {seed}." if algorithm.random else f"{taken}."
    ran = f"We ran {plural(len(run.chains), 'chain')} for {plural(run.position.sweep, 'sweep')} ({seed})"
    if not (summary := summary_if_any(run.chains)):
        return f"{ran}, of which none has been kept."
    dropped = run.chain.history.start.sweep + burn_in(run.chains)
    return f"{ran}, discarded the first {dropped:,}, and kept {plural(len(summary.sample.sweeps), 'draw')} from each."


def describe_tempering(algorithm: Algorithm[Any]) -> str:
    """Return a sentence on the chains' heated replicas, or '' if they have none."""
    if algorithm.temperatures == 1:
        return ""
    return (
        f"Each chain used parallel tempering (Geyer, 1991) over {algorithm.temperatures} temperatures, with "
        f"exchanges every {sweeps_between_exchanges(algorithm)} sweeps. The temperatures were tuned over the "
        f"first {tuning_sweeps(algorithm):,} sweeps of tempering only."
    )


def convergence_in_words(run: Run) -> str:
    """Report the largest R-hat and the smallest effective sample size, or '' if neither is known."""
    convergence = convergence_of(run.chains)
    findings = []
    if convergence.rhat:
        findings.append(f"the largest rank-normalised R-hat was {format_rhat(convergence.rhat)}")
    if convergence.ess:
        findings.append(f"the smallest bulk effective sample size was {convergence.ess:,.0f}")
    if not findings:
        return ""
    judged = ", ".join(convergence.labels[name] for name, each in convergence.diagnoses.items() if each.ess)
    where = "Over" if convergence.chains > 1 else "Between the chain's two halves, and over"
    text = f"{where} the quantities monitored ({judged}), {' and '.join(findings)} ({DIAGNOSTICS_CITATION})."
    if convergence.disagrees:
        text += f" The {'chains' if convergence.chains > 1 else 'chain'} had therefore not converged."
    return text

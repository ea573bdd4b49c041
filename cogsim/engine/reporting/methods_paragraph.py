"""Describing a run in a paragraph for a paper's methods section."""

from importlib.metadata import version

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.posterior import burn_in, summary_if_any
from cogsim.engine.replay import change_log, changes_in_words, position_in_words
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import plural

DIAGNOSTICS_CITATION = "Vehtari, Gelman, Simpson, Carpenter & Bürkner, 2021"


def methods(run: Run) -> str:
    """Return a paragraph that describes the run's model, data, settings, inference, changes and convergence."""
    setup = run.setup
    algorithm = run.algorithm
    sentences = [model_in_words(setup), data_in_words(setup), settings_in_words(run)]
    if priors := algorithm.describe_hyperpriors():
        sentences.append(f"The priors on those that were learnt were {'; '.join(priors)}.")
    sentences += [algorithm.method, progress_in_words(run)]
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
    return f"We used the model '{model.title}' of cogsim {version('cogsim')} ({model.citation}). {model.assumes}"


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
    resolved = run.algorithm.resolved_params(run.chain.current.state)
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


def convergence_in_words(run: Run) -> str:
    """Report the largest R-hat and the smallest effective sample size of the traces, or '' if neither is known."""
    by_trace = run_report.diagnostics(run)
    rhats = [rhat for measures in by_trace.values() if (rhat := measures["rhat"])]
    sample_sizes = [ess for measures in by_trace.values() if (ess := measures["ess"])]
    findings = []
    if rhats:
        findings.append(f"the largest rank-normalised R-hat was {max(rhats):.2f}")
    if sample_sizes:
        findings.append(f"the smallest bulk effective sample size was {min(sample_sizes):,.0f}")
    if not findings:
        return ""
    traces = ", ".join(run.algorithm.traces[name] for name, measures in by_trace.items() if measures["ess"])
    text = f"Over the traces ({traces}), {' and '.join(findings)} ({DIAGNOSTICS_CITATION})."
    if any(map(run_report.chains_disagree, rhats)):
        text += " The chains had therefore not converged."
    return text

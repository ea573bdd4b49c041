"""A run as a paragraph for a paper's methods."""

from importlib.metadata import version

import numpy as np

from cogsim.engine.params import as_text
from cogsim.engine.posterior import burn_in, summary_if_any
from cogsim.engine.replay import changes_in_words, log_of, place_in_words
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import plural

DIAGNOSTICS = "Vehtari, Gelman, Simpson, Carpenter & Bürkner, 2021"


def methods(run: Run) -> str:
    setup, algorithm = run.setup, run.algorithm
    said = [model_in_words(setup), data_in_words(setup), settings_in_words(run)]
    if priors := algorithm.priors():
        said.append(f"The priors on those that were learnt were {'; '.join(priors)}.")
    said += [algorithm.method, progress_in_words(run)]
    if log := log_of(run.chains.segments):
        changes = "; ".join(f"{place_in_words(each.place, algorithm.one_pass)} we {each.said}" for each in log)
        first = changes_in_words(run.chains.segments[0].params, setup.params)
        said.append(f"The run{f' began with {first}, and' * bool(first)} was changed on the way: {changes}.")
    return " ".join(filter(None, [*said, mixing_in_words(run)]))


def model_in_words(setup: Setup) -> str:
    model = setup.model
    return f"We used the model '{model.title}' of cogsim {version('cogsim')} ({model.citation}). {model.assumes}"


def data_in_words(setup: Setup) -> str:
    data, missing = setup.data, int(np.isnan(setup.data.values).sum())
    if not data.values.size:
        return ""
    shape = data.picture_shape
    size = f"{plural(len(data), 'row')} of {plural(len(data.columns), 'column')}"
    size = f"{plural(len(data), 'image')} of {shape[1]} × {shape[0]} pixels" if shape else size
    further = "".join(f" The input '{role}' was {table.source}." for role, table in setup.inputs.items())
    gaps = f", with {plural(missing, 'cell')} {'hidden in tests' if setup.model.stimuli == 'trials' else 'missing'}"
    return f"The data ({data.source}) were {size}{gaps * bool(missing)}.{further}"


def settings_in_words(run: Run) -> str:
    specs, resolved, said = run.setup.params.specs(), run.algorithm.resolved(run.chain.live.state), []
    for name, value in run.setup.in_force().items():
        control = specs[name].control
        called = f"{control.label} {control.symbol}".strip()
        if value == "learn":
            said.append(
                f"{called} learnt"
                + (f" ({as_text(resolved[name])})" if run.algorithm.one_pass and name in resolved else "")
            )
        elif value == "auto" and name in resolved:
            said.append(f"{called} = {as_text(resolved[name])} (set automatically)")
        elif value != "auto" and control.sampled_under:
            said.append(f"{called} = {as_text(value)}")
    return f"The settings were: {'; '.join(said)}."


def progress_in_words(run: Run) -> str:
    algorithm, seed = run.algorithm, f"random seed {run.setup.seed}"
    if algorithm.one_pass:
        taken = f"The results are after {algorithm.extent_of(run.place.decisions)}"
        return f"{taken}, with {seed}." if algorithm.random else f"{taken}."
    ran = f"We ran {plural(len(run.chains), 'chain')} for {plural(run.place.sweep, 'sweep')} ({seed})"
    if not (summary := summary_if_any(run.chains)):
        return f"{ran}, of which none has been kept."
    dropped = run.chain.history.start.sweep + burn_in(run.chains)
    return f"{ran}, discarded the first {dropped:,}, and kept {plural(len(summary.sample.sweeps), 'draw')} from each."


def mixing_in_words(run: Run) -> str:
    diagnosed = run_report.diagnostics(run)
    rhat, ess = ([of for each in diagnosed.values() if (of := each[measure])] for measure in ("rhat", "ess"))
    found = [f"the largest rank-normalised R-hat was {max(rhat):.2f}"] if rhat else []
    found += [f"the smallest bulk effective sample size was {min(ess):,.0f}"] if ess else []
    if not found:
        return ""
    traces = ", ".join(run.algorithm.traces[name] for name, of in diagnosed.items() if of["ess"])
    doubt = " The chains had therefore not converged." * any(map(run_report.chains_disagree, rhat))
    return f"Over the traces ({traces}), {' and '.join(found)} ({DIAGNOSTICS}).{doubt}"

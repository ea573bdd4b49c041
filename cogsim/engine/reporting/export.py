"""Exporting results for other programs: summaries as CSV, and draws as NetCDF in ArviZ's layout."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.data.io.writing import write_csv
from cogsim.engine.convergence import chains_disagree, convergence_of
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays
from cogsim.engine.summary import AxisLabels, Summary
from cogsim.errors import InputError
from cogsim.files import AnyPath, replacing
from cogsim.output_folder import PROJECT_SUFFIX, Writers

EXACT_DRAWS = 1000


def output_files(run: Run, figure_format: str, data: bool | None = None) -> Writers:
    """Return a function to write each file that `cogsim run --out` writes, keyed by the file's name.

    `data` says whether the data are embedded in the figures' files for rebuilding them. With None, private data are
    withheld.
    """
    writers = {f"{run.setup.model.name}{PROJECT_SUFFIX}": run.save, **summary_files(run)}
    for view in run.setup.views:
        writers[f"{view.name}.{figure_format}"] = partial(write_figure, run, view.name, data)
    if run.algorithm.dimensions:
        writers["draws.nc"] = partial(write_draws, run)
    return writers


def output_file_names(run: Run, figure_format: str) -> Iterator[str]:
    """Yield the names of the files that a run will write, while it is still at its start.

    Finding them takes a first sweep of a copy of the run, which is made only if the names are asked for.
    """
    yield from output_files(run_report.with_first_results(run), figure_format)


def write_figure(run: Run, view: str, data: bool | None, path: Path) -> None:
    run.figure(view).save(path, data=data)


def summary_files(run: Run) -> Writers:
    """Return writers for a CSV file of each array in the summary, and for `summary.csv`, keyed by file name."""
    summary = run.unchecked_summary
    printable_keys, _ = run_report.printable_results(run)
    arrays = [key for key in printable_keys if summary.results[key].rows is not None]
    writers = {f"{key}.csv": partial(write_array, summary, key) for key in arrays}
    return {**writers, "summary.csv": partial(write_single_numbers, run)}


def write_array(summary: Summary, key: str, path: Path) -> None:
    """Write the result named `key`, which is a vector or a matrix, as a CSV file with its row and column labels."""
    progress.report(f"Computing {key}")
    result = summary.results[key]
    value = summary[key]
    assert result.rows is not None
    if isinstance(value, list):  # it may have texts beside numbers
        value = np.array(value, dtype=object)
    cells = np.column_stack(list(value.values()) if isinstance(value, Mapping) else [value])
    column_names = axis_labels(result.columns, cells.shape[1], with_noun=True) if result.columns else [key]
    heading = [result.rows[0], *column_names]
    rows = ([name, *row.tolist()] for name, row in zip(axis_labels(result.rows, len(cells)), cells, strict=True))
    write_csv(path, [heading, *rows])


def write_single_numbers(run: Run, path: Path) -> None:
    """Write the results that are not arrays, and the convergence diagnostics, as a CSV file of names and values."""
    summary = run.unchecked_summary
    rows: list[Sequence[Any]] = []
    for key in [key for key, result in summary.results.items() if result.rows is None]:
        progress.report(f"Computing {key}")
        if isinstance(summary[key], Mapping):
            rows += [(f"{key}: {name}", number) for name, number in summary[key].items()]
        else:
            rows.append((key, summary[key]))
    convergence = convergence_of(run.chains)
    for name, diagnosis in convergence.diagnoses.items():
        rows += [(f"rhat: {name}", diagnosis.rhat), (f"ess: {name}", diagnosis.ess)]
        if chains_disagree(diagnosis.rhat):
            part = "chain" if convergence.chains > 1 else "half"
            rows += [(f"mean in {part} {number}: {name}", mean) for number, mean in enumerate(diagnosis.by_chain, 1)]
    write_csv(path, [("quantity", "value"), *rows])


def axis_labels(axis: AxisLabels, count: int, with_noun: bool = False) -> Sequence[Any]:
    """Return labels for the first `count` entries of an axis: their names, or else numbers, as in 3 or 'cluster 3'."""
    noun, names = axis
    if not isinstance(names, int):
        return names[:count]
    return [f"{noun} {number}" if with_noun else number for number in range(names, names + count)]


def write_draws(run: Run, path: AnyPath) -> None:
    """Write the posterior draws as a NetCDF file that ArviZ can open."""
    import h5netcdf
    import h5py

    if not run.algorithm.dimensions:
        raise InputError(f"{run.setup.model.name} has no draws to export. Its results are in the summaries.")
    draws, numbers = posterior_draws(run)
    coordinates = {"chain": np.arange(len(run.chains)), "draw": numbers, **run.algorithm.coordinates()}
    content = io.BytesIO()  # built in memory, as HDF5 crashes the process when a disk that it writes to is full
    with h5netcdf.File(content, "w") as netcdf:
        group = netcdf.create_group("posterior")
        group.attrs.update(
            inference_library="cogsim",
            inference_library_version=version("cogsim"),
            model=run.setup.model.name,
            params=json.dumps(dict(run.setup.params)),
            seed=str(run.setup.seed),
        )
        for name, array in draws.items():
            axes = ("chain", "draw", *run.algorithm.dimensions.get(name, ()))
            for axis, length in zip(axes, array.shape, strict=True):
                if axis not in group.dimensions:
                    group.dimensions[axis] = length
                    values = coordinates.get(axis, np.arange(length))[:length]
                    if isinstance(values, np.ndarray):
                        group.create_variable(axis, (axis,), np.int64, values)
                    else:
                        texts = np.array([text.replace("\0", "") for text in values], object)
                        group.create_variable(axis, (axis,), h5py.string_dtype(), texts)
            group.create_variable(name, axes, data=array, compression="gzip" if array.size else None)
    with replacing(path) as file:
        file.write_bytes(content.getbuffer())


@on_one_thread()
def posterior_draws(run: Run, exact_count: int = EXACT_DRAWS) -> tuple[Arrays, np.ndarray]:
    """Return the posterior draws as arrays of chain × draw × ..., and the sweep number of each draw.

    A one-pass algorithm has no chain, so it gives `exact_count` independent draws, numbered from 0.
    """
    algorithm = run.algorithm
    if algorithm.one_pass:
        draws = algorithm.exact_draws(run.chain.current.state, np.random.default_rng(run.setup.seed), exact_count)
        return {name: array[None] for name, array in draws.items()}, np.arange(exact_count)
    sample = run.unchecked_summary.sample
    wanted = {*algorithm.traces, *algorithm.dimensions}
    return {name: array for name, array in sample.draws.items() if name in wanted}, sample.sweeps

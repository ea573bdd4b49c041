"""Results for other programs: summaries as CSV, draws as NetCDF in ArviZ's layout."""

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
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays
from cogsim.engine.storage import project
from cogsim.engine.summary import Labels, Summary
from cogsim.errors import InputError
from cogsim.files import AnyPath, replacing
from cogsim.output_folder import Writers

EXACT_DRAWS = 1000


def files_of(run: Run, figure_format: str, data: bool | None = None) -> Writers:
    """All that `cogsim run --out` writes. `data` is as for a figure."""
    writers = {f"{run.setup.model.name}{project.SUFFIX}": run.save, **summary_files(run)}
    for view in run.setup.views:
        writers[f"{view.name}.{figure_format}"] = partial(write_figure, run, view.name, data)
    if run.algorithm.dimensions:
        writers["draws.nc"] = partial(write_draws, run)
    return writers


def names_of_files(run: Run, figure_format: str) -> Iterator[str]:
    """Of a run that is still at its start. They are worked out only when they are asked for."""
    yield from files_of(run_report.with_first_results(run), figure_format)


def write_figure(run: Run, view: str, data: bool | None, path: Path) -> None:
    run.figure(view).save(path, data=data)


def summary_files(run: Run) -> Writers:
    """A file for each array, and `summary.csv` for single numbers and diagnostics."""
    summary = run.summary()
    arrays = [key for key in run_report.printable(run)[0] if summary.results[key].rows is not None]
    writers = {f"{key}.csv": partial(write_array, summary, key) for key in arrays}
    return {**writers, "summary.csv": partial(write_single_numbers, run)}


def write_array(summary: Summary, key: str, path: Path) -> None:
    progress.report(f"Computing {key}")
    result, value = summary.results[key], summary[key]
    assert result.rows is not None
    value = np.array(value, dtype=object) if isinstance(value, list) else value  # texts beside numbers
    cells = np.column_stack(list(value.values()) if isinstance(value, Mapping) else [value])
    heading = [result.rows[0], *(labels(result.columns, cells.shape[1], True) if result.columns else [key])]
    rows = ([name, *row.tolist()] for name, row in zip(labels(result.rows, len(cells)), cells, strict=True))
    write_csv(path, [heading, *rows])


def write_single_numbers(run: Run, path: Path) -> None:
    summary, rows = run.summary(), list[Sequence[Any]]()
    for key in [key for key, result in summary.results.items() if result.rows is None]:
        progress.report(f"Computing {key}")
        if isinstance(summary[key], Mapping):
            rows += [(f"{key}: {name}", number) for name, number in summary[key].items()]
        else:
            rows.append((key, summary[key]))
    for trace, measures in run_report.diagnostics(run).items():
        rows += [(f"{measure}: {trace}", number) for measure, number in measures.items()]
    write_csv(path, [("quantity", "value"), *rows])


def labels(axis: Labels, count: int, with_noun: bool = False) -> Sequence[Any]:
    noun, names = axis
    if not isinstance(names, int):
        return names[:count]
    return [f"{noun} {number}" if with_noun else number for number in range(names, names + count)]


def write_draws(run: Run, path: AnyPath) -> None:
    import h5netcdf
    import h5py

    if not run.algorithm.dimensions:
        raise InputError(f"{run.setup.model.name} has no draws to export. Its results are in the summaries.")
    draws, numbers = posterior_draws(run)
    coordinates = {"chain": np.arange(len(run.chains)), "draw": numbers, **run.algorithm.coordinates()}
    content = io.BytesIO()  # as HDF5 crashes the process when a disk that it writes to is full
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
def posterior_draws(run: Run, exact: int = EXACT_DRAWS) -> tuple[Arrays, np.ndarray]:
    """Arrays of chain × draw × ..., and the draws' numbers."""
    algorithm = run.algorithm
    if algorithm.one_pass:
        draws = algorithm.exact_draws(run.chain.live.state, np.random.default_rng(run.setup.seed), exact)
        return {name: array[None] for name, array in draws.items()}, np.arange(exact)
    sample = run.summary().sample
    wanted = {*algorithm.traces, *algorithm.dimensions}
    return {name: array for name, array in sample.draws.items() if name in wanted}, sample.sweeps

"""Results for other programs: summaries as CSV, draws as NetCDF in ArviZ's layout."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.io.writing import write_csv
from cogsim.engine import project, results
from cogsim.engine.run import Run
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Labels
from cogsim.errors import InputError
from cogsim.files import AnyPath, replacing

EXACT_DRAWS = 1000


def made_folder(path: AnyPath) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return Path(path)


def write_everything(run: Run, path: AnyPath, figure_format: str, inputs: Sequence[AnyPath] = ()) -> None:
    folder, model = made_folder(path), run.setup.model
    run.save(folder / f"{model.name}{project.SUFFIX}")
    for file in [folder / f"{key}.csv" for key in (*run.summary(), "summary")]:
        if file.exists() and any(map(file.samefile, inputs)):
            raise InputError(f"The results would be written over the data in {file}. Choose another folder.")
    write_summaries(run, folder)
    for index, view in enumerate(run.setup.views):
        progress.report("Drawing figures", index, len(run.setup.views))
        run.figure(view.name).save(folder / f"{view.name}.{figure_format}")
    if run.algorithm.dimensions:
        write_draws(run, folder / "draws.nc")


def write_summaries(run: Run, path: AnyPath) -> None:
    """A file for each array, and `summary.csv` for single numbers and diagnostics."""
    summary, folder = run.summary(), made_folder(path)
    single: list[Sequence[Any]] = [("quantity", "value")]
    for key in results.printable(run)[0]:
        progress.report(f"Computing {key}")
        result, value = summary.results[key], summary[key]
        if isinstance(value, Mapping) and result.rows is None:
            single += [(f"{key}: {name}", number) for name, number in value.items()]
        elif result.rows is None:
            single.append((key, value))
        else:
            value = np.array(value, dtype=object) if isinstance(value, list) else value  # texts beside numbers
            cells = np.column_stack(list(value.values()) if isinstance(value, Mapping) else [value])
            heading = [result.rows[0], *(labels(result.columns, cells.shape[1], True) if result.columns else [key])]
            rows = ([name, *row.tolist()] for name, row in zip(labels(result.rows, len(cells)), cells, strict=True))
            write_csv(folder / f"{key}.csv", [heading, *rows])
    for trace, measures in results.diagnostics(run).items():
        single += [(f"{measure}: {trace}", number) for measure, number in measures.items()]
    write_csv(folder / "summary.csv", single)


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
    coordinates: dict[str, Any] = {
        "chain": np.arange(len(run.chains)),
        "draw": numbers,
        "item": [name.replace("\0", "") for name in run.algorithm.data.row_names],
    }
    with replacing(path) as file, h5netcdf.File(file, "w") as netcdf:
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
                    kind = h5py.string_dtype() if axis == "item" else np.int64
                    group.create_variable(axis, (axis,), kind, np.array(values, dtype=kind))
            group.create_variable(name, axes, data=array, compression="gzip" if array.size else None)


def posterior_draws(run: Run, exact: int = EXACT_DRAWS) -> tuple[Arrays, np.ndarray]:
    """Arrays of chain × draw × ..., and the draws' numbers."""
    algorithm = run.algorithm
    if algorithm.one_pass:
        draws = algorithm.exact_draws(run.chain.live.state, np.random.default_rng(run.setup.seed), exact)
        return {name: array[None] for name, array in draws.items()}, np.arange(exact)
    sample = run.summary().sample
    wanted = {*algorithm.traces, *algorithm.dimensions}
    return {name: array for name, array in sample.draws.items() if name in wanted}, sample.sweeps

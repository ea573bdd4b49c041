"""Compiling kernels in another process, where the window cannot feel it. Run as a module, it is that process."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cogsim import compiled, models
from cogsim.engine.examples import examples
from cogsim.engine.protocol import Model
from cogsim.engine.run import Run


def marker(name: str) -> Path:
    return compiled.cache_location.cache_folder() / f"{name}.compiled"


def uncompiled(everything: Iterable[Model]) -> list[str]:
    """The models to run, so that all of these have their kernels."""
    names = dict.fromkeys(model.kernels_of for model in everything)
    return [name for name in names if name and not os.access(marker(name), os.F_OK)]


def compile_now(model: Model) -> None:
    """Between them, a model's examples call every kernel that it has."""
    for example in examples(model).values():
        run = Run(example.setup())
        run.step()
        run.sweep(2)
        for view in run.setup.views:
            run.figure(view.name)
    with suppress(OSError):  # then the kernels were not kept either, and the window compiles them for itself
        marker(model.name).parent.mkdir(parents=True, exist_ok=True)
        marker(model.name).touch()


class Compiler:
    def __init__(self, everything: Iterable[Model]) -> None:
        self._left = uncompiled(everything)
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._left)

    def ready(self, model: Model) -> bool:
        """Starts on this model if need be, and otherwise on the others, one at a time."""
        for each, process in list(self._running.items()):
            if process.poll() is not None:  # if it failed, the worker compiles for itself
                self._left.remove(each)
                del self._running[each]
        wanted = [model.kernels_of] if model.kernels_of in self._left else [] if self._running else self._left[:1]
        for each in set(wanted) - self._running.keys():
            self._running[each] = subprocess.Popen([sys.executable, "-P", "-m", __name__, each])
        return model.kernels_of not in self._left

    def stop(self) -> None:
        for process in self._running.values():
            process.kill()
            process.wait()


if __name__ == "__main__":
    compile_now(models.find(sys.argv[1]))

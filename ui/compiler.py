"""Compiling kernels in another process, where the window cannot feel it. Run as a module, it is that process."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from cogsim import kernels, models
from cogsim.engine.examples import examples
from cogsim.engine.protocol import Model
from cogsim.engine.run import Run


def marker(model: Model) -> Path:
    return kernels.cache_folder() / f"{model.name}.compiled"


def compile_now(model: Model) -> None:
    """Between them, a model's examples call every kernel that it has."""
    for example in examples(model).values():
        run = Run(example.setup())
        run.step()
        run.sweep(2)
        for view in model.views:
            run.figure(view.name)
    marker(model).parent.mkdir(parents=True, exist_ok=True)
    marker(model).touch()


class Compiler:
    def __init__(self, everything: Iterable[Model]) -> None:
        self._left = [model for model in everything if not marker(model).exists()]
        self._running: dict[Model, subprocess.Popen[bytes]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._left)

    def ready(self, model: Model) -> bool:
        """Starts on this model if need be, and otherwise on the others, one at a time."""
        for each, process in list(self._running.items()):
            if process.poll() is not None:  # if it failed, the worker compiles for itself
                self._left.remove(each)
                del self._running[each]
        wanted = [model] if model in self._left else [] if self._running else self._left[:1]
        for each in set(wanted) - self._running.keys():
            self._running[each] = subprocess.Popen([sys.executable, "-P", "-m", __name__, each.name])
        return model not in self._left

    def stop(self) -> None:
        for process in self._running.values():
            process.kill()
            process.wait()


if __name__ == "__main__":
    compile_now(models.find(sys.argv[1]))

"""Compiling the models' numba code in other processes, so that the window stays responsive meanwhile.

Running this module with a model's name as its argument compiles that model's code into the cache on disk.
"""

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


def marker_file(name: str) -> Path:
    """Return the path of the empty file whose presence shows that the named model's code has been compiled."""
    return compiled.cache_location.cache_folder() / f"{name}.compiled"


def models_to_compile(all_models: Iterable[Model]) -> list[str]:
    """Return the names of the models whose examples must still be run to compile all the code that these models use."""
    names = dict.fromkeys(model.compiled_with for model in all_models)
    return [name for name in names if name and not os.access(marker_file(name), os.F_OK)]


def compile_now(model: Model) -> None:
    """Compile a model's code in this process, by running its examples, which between them call all of that code."""
    for example in examples(model).values():
        run = Run(example.setup())
        run.step()
        run.sweep(2)
        for view in run.setup.views:
            run.figure(view.name)
    with suppress(OSError):  # the compiled code could not be cached either, so the window will compile it itself
        marker_file(model.name).parent.mkdir(parents=True, exist_ok=True)
        marker_file(model.name).touch()


class BackgroundCompiler:
    """Starts and watches the processes that compile whatever code of these models is not yet in the cache."""

    def __init__(self, all_models: Iterable[Model]) -> None:
        self._uncompiled = models_to_compile(all_models)
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._uncompiled)

    def ready(self, model: Model) -> bool:
        """Return whether this model's code is compiled, and keep the compiling going. It is meant to be polled.

        This model's code is started at once if it is needed. The other models' is compiled one model at a time.
        """
        for name, process in list(self._running.items()):
            if process.poll() is not None:  # if it failed, the worker thread will compile the code itself
                self._uncompiled.remove(name)
                del self._running[name]
        if model.compiled_with and model.compiled_with in self._uncompiled:
            self._start(model.compiled_with)
        elif self._uncompiled and not self._running:
            self._start(self._uncompiled[0])
        return model.compiled_with not in self._uncompiled

    def _start(self, name: str) -> None:
        if name not in self._running:
            self._running[name] = subprocess.Popen([sys.executable, "-P", "-m", __name__, name])

    def stop(self) -> None:
        for process in self._running.values():
            process.kill()
            process.wait()


if __name__ == "__main__":
    compile_now(models.find(sys.argv[1]))

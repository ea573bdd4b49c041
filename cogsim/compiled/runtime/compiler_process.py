"""Compiling one function in a process of its own, which goes on after the program that started it has ended.

This file is also that process's script. It imports nothing from cogsim or numba until its turn has come, so that a
process which is only waiting is small.
"""

import itertools
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

MAX_COMPILERS = 4  # that work at once, among all of this user's programs. Each takes about 400 MB
COMPILING = "Compiling the sampler, which happens once"

_started: list["subprocess.Popen[bytes]"] = []


def is_compiling() -> bool:
    """Whether any code that this program has called is still being compiled, and so runs slowly."""
    return any(process.poll() is None for process in _started)


def start(module: str, name: str, signature: Any, cache_file: Path) -> "subprocess.Popen[bytes]":
    """Start a process that compiles the named entry point for this signature, which puts it in `cache_file`."""
    cache_file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as request:
        pickle.dump([str(Path(folder).resolve()) for folder in sys.path], request)
        pickle.dump((module, name, signature), request)
        request.seek(0)
        # It shares no terminal, pipe or working folder with this process, so nothing waits for it and Ctrl-C spares it.
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, cache_file],
            stdin=request,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=cache_file.parent,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    _started.append(process)
    return process


@contextmanager
def turn_to_compile(folder: Path) -> Iterator[None]:
    """Wait until few enough other processes are compiling, and count as one of them until the block ends."""
    for place in itertools.cycle(range(min(os.cpu_count() or 1, MAX_COMPILERS))):
        lock = FileLock(folder / f"compiler-{place}.lock", timeout=0.1)
        with suppress(Timeout):
            lock.acquire()
            break
    try:
        yield
    finally:
        lock.release()


def main(cache_file: Path) -> None:
    with FileLock(cache_file.with_suffix(".lock")):  # another program may have asked for the same code
        if cache_file.exists():
            return
        with turn_to_compile(cache_file.parent):
            sys.path[:] = pickle.load(sys.stdin.buffer)
            module, name, signature = pickle.load(sys.stdin.buffer)
            getattr(import_module(module), name).compile(signature)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

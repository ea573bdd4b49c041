"""Running measures, each in a process of its own on one thread, the peers' environment, and earlier releases."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from tests.benchmarks.timing import REPEATS

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
PEERS = HERE / ".venv"
ONE_THREAD = {f"{pool}_THREADS": "1" for pool in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "RAYON_NUM", "POLARS_MAX")}

KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as the libraries have theirs, or no start would be warm


@cache
def peers_python():
    install = ["uv", "pip", "install", "--no-config", "--quiet", "--python", PEERS]
    subprocess.run(["uv", "venv", "--no-config", "--quiet", "--allow-existing", "--python", "3.11", PEERS], check=True)
    subprocess.run([*install, "-r", HERE / "peers.txt"], check=True)
    subprocess.run([*install, "--no-deps", "--no-build-isolation", "bnpy==0.1.7", "hirm==0.1.3"], check=True)
    return PEERS / "bin" / "python"


@contextmanager
def source_at(commit):
    """Gives a temporary folder that holds cogsim as it was at a commit, or None if git cannot supply that."""
    try:
        archive = subprocess.run(
            ["git", "archive", commit, "cogsim", "resources", "ui"], cwd=ROOT, capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        yield folder


@contextmanager
def measuring(name, *arguments, **environment):
    """Gives a function that returns the next figures of a measure, such as "ours.gp_fit"."""
    module, measure = name.split(".")
    python = peers_python() if module in ("peers", "peer_fits") else sys.executable
    command = [python, "-m", f"{__package__}.{module}", measure, *map(json.dumps, arguments)]
    environment = os.environ | (KEEP_BYTECODE if module in ("window", "first_step") else ONE_THREAD) | environment
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stderr=log, env=environment, **pipes) as child:

        def ask():
            with suppress(BrokenPipeError):  # the measure has failed already, and its log says why
                os.write(child.stdin.fileno(), b"\n")
            if line := child.stdout.readline():
                return json.loads(line)
            log.seek(0)
            sys.exit(f"{name} failed:\n{log.read()[-3000:]}")

        yield ask


def once(name, *arguments, **environment):
    with measuring(name, *arguments, **environment) as ask:
        return ask()


def in_turn(*measures, **environment):
    """Each measure's figures, several times over. They take turns, so that a slow spell of the machine slows all."""
    with ExitStack() as stack:
        askers = [stack.enter_context(measuring(*measure, **environment)) for measure in measures]
        return list(zip(*([ask() for ask in askers] for _ in range(REPEATS)), strict=True))

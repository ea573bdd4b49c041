"""The `cogsim` command. It needs no display, and imports Qt only to open the window."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cogsim.cli import arguments, commands
from cogsim.errors import InputError, unknown

BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has α
    try:
        if words and (words[0] in commands.COMMANDS or words[0].startswith("-")):
            options = arguments.parser().parse_args(words)
            with as_a_command():
                commands.COMMANDS[options.command](options)
            sys.stdout.flush()
            return 0
        return open_window(words)
    except InputError as error:
        print(f"cogsim: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("cogsim: There is not enough memory for this. Use fewer rows, columns or chains.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        discard_output()
        return 0
    except OSError as error:  # such as a full disk under standard output
        print(f"cogsim: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.", file=sys.stderr)
        discard_output()
        return BAD_INPUT


def discard_output() -> None:
    """Or Python would try again to write it, on the way out."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def as_a_command() -> Iterator[None]:
    """Ctrl-C ends the process at once, even inside the compiler or LAPACK. No file is ever half-written."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"cogsim: {message}", file=sys.stderr)
            yield
    finally:
        signal.signal(signal.SIGINT, before)


def open_window(words: list[str]) -> int:
    if words and not Path(words[0]).exists():
        if Path(words[0]).suffix:
            raise InputError(f"Cannot open {words[0]}: there is no such file.")
        raise unknown("command or file", words[0], commands.COMMANDS)
    if len(words) > 1:
        raise InputError("The window opens one file or folder at a time. See cogsim --help.")
    from cogsim.ui.shell.launch import launch

    return launch(Path(words[0]) if words else None)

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
from cogsim.errors import InputError, unknown_name_error

# Exit statuses
BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, or open the window if they name none. Return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has α
    try:
        if words and (words[0] in commands.COMMANDS or words[0].startswith("-")):
            options = arguments.build_parser().parse_args(words)
            with command_line_handlers():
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
    except BrokenPipeError:  # the program reading the output, such as `head`, has closed the pipe
        discard_output()
        return 0
    except OSError as error:  # such as a full disk under standard output
        where = f": {error.filename}" if error.filename else ""
        print(f"cogsim: {error.strerror or error}{where}.", file=sys.stderr)
        discard_output()
        return BAD_INPUT


def discard_output() -> None:
    """Redirect standard output to the null device after a failed write, so that Python does not retry it at exit."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def command_line_handlers() -> Iterator[None]:
    """Within the block, print warnings as plain messages, and let Ctrl-C end the process at once.

    Ctrl-C then works even inside the compiler or LAPACK. That is safe, because files are replaced atomically.
    """
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"cogsim: {message}", file=sys.stderr)
            yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def open_window(words: list[str]) -> int:
    """Open the window, on the file or folder in `words` if there is one, and return its exit status."""
    if words and not Path(words[0]).exists():
        if Path(words[0]).suffix:
            raise InputError(f"Cannot open {words[0]}: there is no such file.")
        raise unknown_name_error("command or file", words[0], commands.COMMANDS)
    if len(words) > 1:
        raise InputError("The window opens one file or folder at a time. See cogsim --help.")
    from cogsim.ui.shell.launch import launch

    return launch(Path(words[0]) if words else None)

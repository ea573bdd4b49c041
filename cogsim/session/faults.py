"""Reporting errors that come from a bug in cogsim, and not from the user's input."""

import platform
import traceback
from importlib.metadata import version

from cogsim.errors import InputError


class InternalError(InputError):
    """An unexpected exception, wrapped so that the window can show it as it shows bad input, and then carry on.

    `details` has the versions and the traceback, to be copied into a bug report. The traceback is also printed.
    """

    def __init__(self, error: BaseException, where: str = "inside cogsim") -> None:
        super().__init__(f"Something went wrong {where}, but your work is still here. {repr(error)[:200]}")
        system = f"cogsim {version('cogsim')}, Python {platform.python_version()}, {platform.platform()}"
        self.details = "".join([f"{system}\n", *traceback.format_exception(error)])
        traceback.print_exception(error)

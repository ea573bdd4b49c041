"""Errors that are cogsim's own fault. No Qt."""

import platform
import traceback
from importlib.metadata import version

from cogsim.errors import InputError


class Fault(InputError):
    """It is shown as bad input is, with details to copy into a report."""

    def __init__(self, error: BaseException, where: str = "inside cogsim") -> None:
        super().__init__(f"Something went wrong {where}, but your work is still here. {repr(error)[:200]}")
        system = f"cogsim {version('cogsim')}, Python {platform.python_version()}, {platform.platform()}"
        self.details = "".join([f"{system}\n", *traceback.format_exception(error)])
        traceback.print_exception(error)

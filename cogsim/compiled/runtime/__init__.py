"""What compiled code needs: the compiler's settings and cache, the loop of a sweep, and basic arithmetic."""

from typing import TYPE_CHECKING

from cogsim.compiled.lazy_import import importing_on_first_use

if TYPE_CHECKING:
    from cogsim.compiled.runtime import (  # noqa: F401
        decision_record,
        dispatcher,
        elementary,
        fast_logs,
        lapack,
        linear_algebra,
        named_values,
        sweep_loop,
    )
else:
    __getattr__ = importing_on_first_use(__name__)

import pytest


def long_except(cases, *quick):
    """Parameters, all but a few of them long. A mapping's are known by its keys."""
    named = cases if isinstance(cases, dict) else {case: case for case in cases}
    assert set(quick) <= named.keys()
    return [
        pytest.param(case, id=str(name), marks=[pytest.mark.long] * (name not in quick)) for name, case in named.items()
    ]

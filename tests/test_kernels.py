from importlib import import_module
from inspect import isclass
from pathlib import Path

from cogsim import compiled
from cogsim.compiled.runtime import jit


def test_no_records_field_has_the_name_of_any_method():
    """Which of the two numba takes depends on what happened to be compiled or loaded first."""
    modules = [
        import_module(f"cogsim.compiled.{file.stem}") for file in Path(compiled.__file__).parent.glob("[a-z]*.py")
    ]
    records = {
        each for module in modules for each in vars(module).values() if isclass(each) and hasattr(each, "_fields")
    }
    assert len(records) > 20
    assert not [(record.__name__, name) for record in records for name in record._fields if name in jit._methods]

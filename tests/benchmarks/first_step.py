"""The time from the start of a process to a model's first step in Python, on the example that the window opens."""

from time import time

from tests.benchmarks.timing import serve


def in_python(began, model):
    from cogsim import models
    from cogsim.engine.examples import examples
    from cogsim.engine.run import Run

    example, *_ = examples(models.find(model)).values()
    str(Run(example.setup()).step())
    yield {"ready": time() - began}


if __name__ == "__main__":
    serve(globals())

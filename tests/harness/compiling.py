"""Filling an empty cache of compiled code on every core, before the tests are shared out among their workers."""

import subprocess
import sys

from cogsim.compiled.cache_location import cache_folder

# The examples of each key call the compiled code of the models that are listed with it.
SHARING_CODE = {
    "mixture": ("density", "latent-cause"),
    "features": ("multiple-causes", "category-features", "feature-rules"),
    "transformed-features": (),
    "latent-aspects": ("aspects",),
    "gp": ("kernel-search", "regression", "function-learner"),
    **dict.fromkeys(("rescorla-wagner", "kalman", "mackintosh", "pearce-hall"), ()),
    **dict.fromkeys(("irm", "crosscat", "nested-crp", "hdp", "segmentation", "category-hierarchy"), ()),
    **dict.fromkeys(("exemplar", "prototype", "alcove", "sustain"), ()),
}
WITH_COMPILED_CODE = [name for first, others in SHARING_CODE.items() for name in (first, *others)]


def fill_cache():
    marker = cache_folder() / "filled for the tests"
    if not marker.exists():
        processes = [subprocess.Popen([sys.executable, "-m", __name__, name]) for name in SHARING_CODE]
        assert [process.wait() for process in processes] == [0] * len(processes)
        marker.touch()


if __name__ == "__main__":
    from cogsim import models
    from cogsim.engine.examples import examples
    from cogsim.engine.run import Run

    for example in examples(models.find(sys.argv[1])).values():
        run = Run(example.setup())
        run.step()
        run.sweep(2)
        for view in run.setup.views:
            run.figure(view.name)

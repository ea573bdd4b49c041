import os
from pathlib import Path

REAL_DATA = Path(os.environ.get("COGSIM_REAL_DATA", Path(__file__).parents[3] / "shared" / "data"))

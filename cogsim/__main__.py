"""Runs the `cogsim` command for `python -m cogsim`."""

from cogsim.cli import main

raise SystemExit(main())

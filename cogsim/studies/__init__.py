"""Studies, which run models many times in order to simulate learners, fit responses, check recovery or compare models.

A study's file is parsed into a `Declaration`, and becomes a `Study` once its tables are read. `running.run_study` makes
of that a *plan*, which is a list of independent *pieces* of work, has the workers compute the pieces, and gathers them
into `Results`. A *cell* is one combination of condition, model and parameters, or one fit.
"""

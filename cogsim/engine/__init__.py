"""The machinery that all models share: stepping, going back, several chains, live changes, summaries and saving.

Read protocol.py first, for what a model must provide, and then run.py, for what a user can do with one.
"""

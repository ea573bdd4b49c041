"""The panels of the main window, most of which show one part of the worker's latest snapshot."""

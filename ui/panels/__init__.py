"""The panels of the main window, most of which show one part of the state that the worker thread last sent."""

"""The main window, its actions and menus, and its link to the worker thread that owns the runs."""

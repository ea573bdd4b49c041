"""The main window, its menus, and its link to the thread that owns the runs."""

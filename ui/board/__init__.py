"""The board in the middle of the window: its panes, the runs within them, and their menus."""

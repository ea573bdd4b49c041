"""The state behind the window: the open models, their runs, and what is to be shown. Nothing here imports Qt.

The window changes this state only by sending commands to its worker thread, and draws the read-only copies of it
(snapshots) that come back.
"""

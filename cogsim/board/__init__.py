"""The board: a layout of panels, each of which shows one view of one run or of several that differ in one thing."""

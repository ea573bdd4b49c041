"""The state of the workbench: the open models, their runs, and what is to be shown. Nothing here needs Qt."""

"""Dialogs, and other windows that open over the main one."""

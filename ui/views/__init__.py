"""The widgets that draw figures on screen, using pyqtgraph."""

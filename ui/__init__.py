"""The graphical interface, written with Qt. It has no code for any particular model."""

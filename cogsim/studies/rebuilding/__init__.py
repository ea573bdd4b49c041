"""Making an exported figure's results again from its recipe."""

"""Models that learn a concept, or a coin's bias, from examples. Each computes its posterior without sampling."""

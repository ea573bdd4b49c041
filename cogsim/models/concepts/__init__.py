"""Concepts that are learnt from positive examples, with exact posteriors."""

"""Descent on the potential: the one search behind every model."""

"""A graph's equations, and the questions put to them."""

"""Find unmeasured common causes, and the graph given them."""

"""DAGs, their equivalence classes, the Hodge projection, and knowledge as masks."""

"""Plain data: parameters, the schema, the result and its notes."""

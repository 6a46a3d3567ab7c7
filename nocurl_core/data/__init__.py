"""From a table's rows to the covariances that both methods learn from."""

"""From covariances to a graph."""

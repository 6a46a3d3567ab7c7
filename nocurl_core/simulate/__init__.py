"""Tables drawn from known graphs, for tests and benchmarks.

Each problem is a pure function of its arguments, and its columns are shuffled. Published figures
are stated on these seeds, so the order of the random draws must not change.
"""

from nocurl_core.simulate.numeric import (
    additive_problem,
    hub_problem,
    linear_problem,
    mixed_problem,
    random_dag,
    sample_network,
)

__all__ = [
    "additive_problem",
    "hub_problem",
    "linear_problem",
    "mixed_problem",
    "random_dag",
    "sample_network",
]

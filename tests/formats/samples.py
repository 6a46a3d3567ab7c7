"""Results that try every format."""

from nocurl_core.spec.hidden import HiddenCause
from tests.faces.graphs import awkward_graph


def hidden_cause(number, columns):
    return HiddenCause(
        name=f"hidden {number}",
        kind="pair" if len(columns) == 2 else "widespread",
        columns=columns,
        loadings=dict.fromkeys(columns, -1.5),
        strengths=dict.fromkeys(columns, 0.5),
    )


AWKWARD = awkward_graph()
CONFOUNDED = AWKWARD.model_copy(
    update={"hidden": [hidden_cause(1, ["a:b", "1", "x[t-1]"]), hidden_cause(2, ["node", "%1"])]}
)

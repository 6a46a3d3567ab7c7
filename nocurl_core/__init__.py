"""Learn a causal graph from a table. Start with `learn_dag`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.version import __version__

if TYPE_CHECKING:
    from nocurl_core.estimator import NoCurl as NoCurl
    from nocurl_core.graph.hodge import from_flow, project, to_flow
    from nocurl_core.learn import learn_dag
    from nocurl_core.result import Result
    from nocurl_core.spec.params import Params
    from nocurl_core.spec.result import Edge

# NoCurl is not listed, because a star import must work without scikit-learn.
__all__ = [
    "DataError",
    "Edge",
    "ParameterError",
    "Params",
    "Result",
    "__version__",
    "from_flow",
    "learn_dag",
    "project",
    "to_flow",
]

# Loaded on first use, so that `nocurl --help` imports no numeric library.
_MODULE_OF = {
    "Edge": "spec.result",
    "NoCurl": "estimator",
    "Params": "spec.params",
    "Result": "result",
    "from_flow": "graph.hodge",
    "learn_dag": "learn",
    "project": "graph.hodge",
    "to_flow": "graph.hodge",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

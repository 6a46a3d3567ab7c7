"""Learn a causal graph from a table. Start with `learn_dag`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.version import __version__

if TYPE_CHECKING:
    from nocurl_core.estimator import NoCurl as NoCurl
    from nocurl_core.hodge import project
    from nocurl_core.learn import learn_dag
    from nocurl_core.params import Params
    from nocurl_core.result import Edge, Result

# NoCurl is not listed, because a star import must work without scikit-learn.
__all__ = [
    "DataError",
    "Edge",
    "ParameterError",
    "Params",
    "Result",
    "__version__",
    "learn_dag",
    "project",
]

# Loaded on first use, so that `nocurl --help` imports no numeric library.
_MODULE_OF = {
    "Edge": "result",
    "NoCurl": "estimator",
    "Params": "params",
    "Result": "result",
    "learn_dag": "learn",
    "project": "hodge",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

"""Make a flag of each field of a parameter model, so that parameters are defined once."""

import csv
import functools
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from nocurl_core import ParameterError
from nocurl_core.spec.given import Pairs, is_file_name, with_graph_file_read
from nocurl_core.spec.params import Key

Command = Callable[..., None]

_PARAMS_HELP = "Parameters as a JSON object, or a file that holds one. Flags override it."
_METAVARS = {int: "N", float: "NUMBER"}


@dataclass
class Given:
    """The parameters that the user set, not yet validated, and the files they came from."""

    values: dict[str, Any] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def read_document(self, flag: str, text: str) -> Any:
        """JSON or Tetrad text, given in place or as the name of a file."""
        if not text.lstrip().startswith(("{", "[")) and "\n" not in text:
            self.files.append(Path(text))
            try:
                text = Path(text).read_text(encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
                raise ParameterError(
                    f"{flag} takes JSON or a file, and {text!r} cannot be read: {reason}."
                ) from None
        if not text.lstrip().startswith(("{", "[")):
            return text
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ParameterError(f"{flag} is not valid JSON: {error}.") from None


def with_flags(model: type[BaseModel]) -> Callable[[Command], Command]:
    """Replace a command's `given` argument by `--params` and a flag for each of the fields."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(params: str | None, **arguments: Any) -> None:
            given = Given()
            if params is not None:
                given.values = given.read_document("--params", params)
                if not isinstance(given.values, dict):
                    raise ParameterError('--params takes a JSON object, such as {"seed": 1}.')
            for name, info in model.model_fields.items():
                if (value := arguments.pop(name)) is not None:
                    given.values[name] = _convert(name, info, value, given)
            command(**arguments, given=given)

        own = inspect.signature(command).parameters
        parameters = [
            *(parameter for parameter in own.values() if parameter.name != "given"),
            _parameter("params", str, typer.Option(metavar="JSON|FILE", help=_PARAMS_HELP)),
            *(_flag(name, info) for name, info in model.model_fields.items()),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _kind(info: FieldInfo) -> Any:
    """The field's type, without its `| None` and its bounds."""
    kind: Any = info.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind


def _is_document(kind: Any) -> bool:
    is_model = inspect.isclass(kind) and issubclass(kind, BaseModel)
    return is_model or kind == Pairs or get_origin(kind) is dict


def _flag(name: str, info: FieldInfo) -> inspect.Parameter:
    """Values stay text here: the model validates them, with the same messages as in Python."""
    kind, flag = _kind(info), _spell(name)
    default = ",".join(map(str, info.default)) if isinstance(info.default, list) else info.default
    text = f"{info.description}" + ("" if default is None else f"  [default: {default}]")
    if kind is bool:
        return _parameter(name, bool, typer.Option(f"{flag}/--no-{flag[2:]}", help=text))
    if get_origin(kind) is list and kind != Pairs:
        return _parameter(name, list[str], typer.Option(flag, metavar="A,B", help=text))
    if get_origin(kind) is Literal:
        metavar = "|".join(map(str, get_args(kind)))
    else:
        metavar = "JSON|FILE" if _is_document(kind) else _METAVARS.get(kind, "TEXT")
    return _parameter(name, str, typer.Option(flag, metavar=metavar, help=text))


def _parameter(name: str, kind: Any, option: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _spell(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _convert(name: str, info: FieldInfo, value: Any, given: Given) -> Any:
    if isinstance(value, list):
        return [item for text in value for item in _items(text)]
    if name == "graph":
        given.files += [Path(value)] if is_file_name(value) else []
        return with_graph_file_read({name: value})[name]
    if value == "none" and info.annotation == Key:
        return None
    return given.read_document(_spell(name), value) if _is_document(_kind(info)) else value


def _items(text: str) -> list[Any]:
    """A JSON list, or a line of CSV: either can hold a name with a comma."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(text), list):
            return items
    return [item for row in csv.reader(text.splitlines(), skipinitialspace=True) for item in row]

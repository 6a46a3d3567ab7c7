"""What a run asks of a table about units and times."""

from typing import NamedTuple

from nocurl_core.errors import ParameterError
from nocurl_core.spec.params import Params
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.keys.names import may_be_key


class KeyRequest(NamedTuple):
    """The columns named as unit and as time: None to look for them, and empty for none.

    for_lags: the order of the rows is needed, so a time that cannot be read is an error.
    """

    unit: list[str] | None
    time: list[str] | None
    for_lags: bool = False

    @classmethod
    def of(cls, options: ReadOptions) -> "KeyRequest":
        """Only a run's parameters ask for any, and method paper only for its lags."""
        if not isinstance(options, Params):
            return NO_KEYS
        looks = options.method != "paper" or options.lags != 0

        def named(value: str | list[str] | None) -> list[str] | None:
            if value == "auto":
                return None if looks else []
            return [value] if isinstance(value, str) else value or []

        request = cls(named(options.unit), named(options.time), options.lags != 0)
        for name in set(request.unit or ()).intersection(request.time or ()):
            raise ParameterError(f"Column {name!r} cannot be both the unit and the time.")
        return request

    @property
    def named(self) -> list[str]:
        return [*(self.unit or ()), *(self.time or ())]

    @property
    def looks(self) -> bool:
        return self.unit is None or self.time is None

    def may_want(self, name: str) -> bool:
        return name in self.named or (self.looks and may_be_key(name))


NO_KEYS = KeyRequest([], [])

"""Remembering recent results, where what they are made from is not fit to be the arguments of `lru_cache`."""

import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

Owner = TypeVar("Owner")
Value = TypeVar("Value")


class Memo(OrderedDict[Hashable, Value]):
    """Forgets its oldest result when it is full."""

    def __init__(self, size: int = 64) -> None:
        self.size = size

    def keep(self, key: Hashable, value: Value) -> Value:
        if len(self) >= self.size:
            self.popitem(last=False)
        self[key] = value
        return value


class Attached(Generic[Value]):
    """A result for each object, such as a table, for as long as that object lives."""

    def __init__(self) -> None:
        self._results: dict[int, tuple[Value, weakref.ref[Any]]] = {}

    def of(self, owner: Owner, make: Callable[[Owner], Value]) -> Value:
        if (known := self._results.get(key := id(owner))) is None:
            known = self._results[key] = make(owner), weakref.ref(owner, lambda _: self._results.pop(key, None))
        return known[0]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy starts empty, since another process has other objects."""
        return type(self), ()

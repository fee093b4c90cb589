"""Shards on this machine's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ThreadShards(Generic[Piece]):
    shards: Sequence[Piece]

    def collect(self, function: Callable[..., Result], *args: Any, **_: Any) -> list[Result]:
        if len(self.shards) == 1:
            return [function(self.shards[0], *args)]
        return list(_pool(os.getpid()).map(lambda shard: function(shard, *args), self.shards))

    def derive(self, function: Callable[..., Result], *args: Any, **_: Any) -> "ThreadShards[Result]":
        return ThreadShards(self.collect(function, *args))


class Threads:
    @property
    def count(self) -> int:
        """The cores that this process may use; NUMBA_NUM_THREADS lowers it."""
        return numba.config.NUMBA_NUM_THREADS

    def hold(self, shards: list[Piece]) -> ThreadShards[Piece]:
        return ThreadShards(shards)


def serial_blas() -> AbstractContextManager[object]:
    """Our threads already fill the cores, so a matrix product must not start more."""
    return _blas().limit(limits=1, user_api="blas")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process: a forked child inherits its parent's pool, but not the threads."""
    return ThreadPoolExecutor(Threads().count, "uncrowd")

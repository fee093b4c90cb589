"""What the compiled kernels share. Each is serial and releases the GIL, so the caller's threads run them at once."""

import contextlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.core.cgutils import get_or_insert_function, ir
from numba.experimental import structref
from numba.extending import intrinsic
from numpy.typing import ArrayLike, DTypeLike, NDArray
from xxhash import xxh3_64_hexdigest

from uncrowd.arrays import Floats, Ints

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

CACHE_LINE_BYTES = 64
AHEAD = 16  # a row is prefetched so many rows before its turn
_PACKAGES = "market", "ranking", "scoring", "retrieval", "policies"  # that kernels are made from


def kernel(function: Function) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # where no folder can be written, each process compiles for itself
        compiled.enable_caching()
        compiled._cache._cache_file._source_stamp = _sources_digest()
    return compiled


@cache
def _sources_digest() -> str:
    """numba looks only at a kernel's own file, and would keep one whose steps or constants an upgrade has changed."""
    own = Path(__file__)
    files = sorted(file for package in _PACKAGES for file in own.with_name(package).rglob("*.py"))
    return xxh3_64_hexdigest(b"".join(file.read_bytes() for file in (own, *files)))


def step(function: Function, **more: Any) -> Function:
    """Part of a kernel, inlined. It may not allocate, and so need not count references to the arrays it is passed."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **options, **more)(function)


def plain(array: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Contiguous and writable, since any other layout would compile a kernel again."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


class Held(structref.StructRefProxy, Generic[Value]):  # type: ignore[misc]
    """A value that only kernels can read. It is passed as one pointer, where each of its arrays would be checked."""

    value: Value


@structref.register
class _HeldType(numba.types.StructRef):  # type: ignore[misc]
    pass


structref.define_proxy(Held, _HeldType, ["value"])


@kernel
def held(value: Value) -> Held[Value]:
    return Held(value)


@kernel
def rising_order(values: Floats) -> Ints:
    """A stable argsort of float64, for all kernels to share: a sort is slow to compile."""
    return np.argsort(values, kind="mergesort")


@partial(step, fastmath={"reassoc", "contract"})
def dot(left: Floats, right: Floats) -> Any:
    """Summed in any order, so that it is vectorised."""
    total = np.float32(0)
    for place in range(len(left)):
        total += left[place] * right[place]
    return total


@step
def prefetch(values: NDArray[Any], start: int, end: int) -> None:
    """Starts to bring these entries of a contiguous array into the processor's cache, and does not wait for them."""
    first = np.int64(values.ctypes.data)
    address = (first + start * values.itemsize) & -CACHE_LINE_BYTES
    while address < first + end * values.itemsize:
        _prefetch_line(address)
        address += CACHE_LINE_BYTES


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_line(_: Any, address: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        to_read_data = flag(0), flag(3), flag(1)
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *to_read_data])

    return numba.void(numba.int64), emit

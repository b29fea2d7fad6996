"""Brings the many forms of keys and columns down to the few that the native module reads.

pandas, polars and pyarrow are looked up in `sys.modules`: an object can be
theirs only if the caller has imported them.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Column: TypeAlias = Iterable[object] | ArrowArray | ArrowStream
Mask: TypeAlias = NDArray[np.bool_]
# A narrow float comes with its count of binary digits.
PlainKey: TypeAlias = int | str | bytes | tuple[float, int] | None


def plain_column(column: Any) -> object:
    """Return an Arrow exporter, an iterator, or a NumPy array with its validity bits."""
    if isinstance(column, str | bytes | bytearray | memoryview):
        raise TypeError(
            f"expected a collection of keys, not one {type(column).__name__}; put it in a list"
        )
    if callable(getattr(column, "readline", None)):
        raise TypeError(
            "a file's line breaks would be part of its keys; pass map(str.strip, file), and open "
            "it with encoding='utf-8-sig' to drop a byte order mark"
        )
    if (dimensions := getattr(column, "ndim", 1)) != 1:
        raise TypeError(
            f"keys come in one column, but this {type(column).__name__} has {dimensions} dimensions"
        )
    if isinstance(column, np.ndarray):
        return _from_numpy(column)
    if (pandas := sys.modules.get("pandas")) and isinstance(
        column, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        return _from_pandas(column)
    # In Arrow form these are addresses, and types that only polars knows.
    if (
        (polars := sys.modules.get("polars"))
        and isinstance(column, polars.Series)
        and str(column.dtype) in ("Object", "Int128", "UInt128")
    ):
        return iter(column)
    if hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return column
    return iter(column)


def _from_numpy(array: NDArray[Any]) -> object:
    # StringDType ("T") keeps its strings where only NumPy can read them.
    if array.dtype.kind in "OT":
        return iter(array)
    values = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("="))
    if not isinstance(array, np.ma.MaskedArray) or array.dtype.names:
        return values, None
    return values, np.packbits(~np.ma.getmaskarray(array), bitorder="little")


def _from_pandas(column: Any) -> object:
    if isinstance(column.dtype, np.dtype):
        return _from_numpy(column.to_numpy())
    values = getattr(column, "array", column)
    has_arrow_form = hasattr(values, "__arrow_array__") or column.dtype.name == "category"
    if has_arrow_form and find_spec("pyarrow"):
        return import_module("pyarrow").array(column)
    return iter(column)


def plain_key(key: Any) -> PlainKey:
    """Return what stands for a key that is not an int, a float, a str, bytes or None."""
    # NumPy's timedelta is a subclass of its integers.
    if isinstance(key, np.integer) and not isinstance(key, np.timedelta64):
        return int(key)
    if isinstance(key, np.float16 | np.float32):
        return float(key), np.finfo(key.dtype).nmant + 1
    if isinstance(key, bytearray | memoryview):
        return bytes(key)
    if isinstance(key, np.void) and not key.dtype.names:
        return key.tobytes()
    if key is np.ma.masked:
        return None
    if (pandas := sys.modules.get("pandas")) and (key is pandas.NA or key is pandas.NaT):
        return None
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(key, pyarrow.Scalar):
        return _from_arrow_scalar(pyarrow, key)
    raise _not_a_key(type(key).__name__)


def _from_arrow_scalar(pyarrow: Any, scalar: Any) -> PlainKey:
    if not scalar.is_valid:
        return None
    if pyarrow.types.is_dictionary(scalar.type):
        return _from_arrow_scalar(pyarrow, scalar.value)
    if pyarrow.types.is_floating(scalar.type):
        return float(scalar.as_py()), np.finfo(f"float{scalar.type.bit_width}").nmant + 1
    if pyarrow.types.is_integer(scalar.type):
        return int(scalar.as_py())
    if isinstance(scalar, pyarrow.BinaryScalar):
        value: str | bytes = scalar.as_py()
        return value
    raise _not_a_key(f"Arrow's {scalar.type}")


def _not_a_key(type_name: str) -> TypeError:
    return TypeError(f"a key is an int, a str or bytes, not {type_name}")

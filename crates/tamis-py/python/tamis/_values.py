"""Columns of values on their way into a filter, and out of one."""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tamis._keys import Column, plain_column

Merge: TypeAlias = Literal["first", "max", "join"]
# A masked array of integers, or an array of objects.
Values: TypeAlias = NDArray[Any]
# For each key its integer or the index of its label, or else `NO_VALUE`.
Numbers: TypeAlias = NDArray[np.int64]

NO_VALUE = -1


def plain_values(values: Any, keys: Any) -> object:
    """As `plain_column`. It refuses the values that would be paired with the wrong keys."""
    if isinstance(keys, Mapping):
        raise TypeError("a dict has values of its own; to give it others, pass d.keys()")
    if isinstance(values, Mapping):
        raise TypeError("values is a column; a dict of keys and values is the first argument")
    if isinstance(values, set | frozenset) or isinstance(keys, set | frozenset):
        raise TypeError("values come in the order of their keys, and a set has no order")
    if isinstance(values, str | bytes | bytearray | memoryview):
        raise TypeError(
            f"values is a column with a value for each key, not one {type(values).__name__}"
        )
    if pandas := sys.modules.get("pandas"):
        labelled = pandas.Series | pandas.DataFrame
        both_are = isinstance(keys, labelled) and isinstance(values, labelled)
        if both_are and len(keys) == len(values) and not keys.index.equals(values.index):
            raise ValueError(
                "the keys and the values have different indexes; align them, "
                "or pass values.array to pair them by position"
            )
    try:
        return plain_column(values)
    except TypeError as error:
        error.add_note("This is about the column of values.")
        raise


def plain_bands(bands: Iterable[int] | None) -> list[int] | None:
    return None if bands is None else list(bands)


def as_array(numbers: Numbers, labels: NDArray[np.object_]) -> Values:
    """`labels` ends in None, which `NO_VALUE` picks."""
    if len(labels) > 1:
        return labels[numbers]
    return np.ma.MaskedArray(numbers, numbers == NO_VALUE, fill_value=NO_VALUE)


def as_value_expression(keys: Any, ask: Callable[[Column], Numbers], labels: Iterable[str]) -> Any:
    """Return the polars expression for the values of `keys`, if that is an expression."""
    if not ((polars := sys.modules.get("polars")) and isinstance(keys, polars.Expr)):
        return None
    texts = polars.Series(labels, dtype=polars.String)

    def values_of(batch: Any) -> Any:
        numbers = polars.Series(ask(batch)).replace(NO_VALUE, None)
        return texts.gather(numbers) if len(texts) else numbers

    dtype = polars.String if len(texts) else polars.Int64
    return keys.map_batches(values_of, dtype, is_elementwise=True)

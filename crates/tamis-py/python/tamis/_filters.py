"""A class for each kind of filter, and loading."""

import os
import re
from collections.abc import Callable
from functools import cached_property, partial
from os import PathLike
from typing import Any, Self, TypeAlias, cast, overload

import numpy as np
from numpy.typing import NDArray

from tamis import _native
from tamis._keys import Column, Expression, Mask, as_expression, plain_column
from tamis._values import Numbers, Values, as_array, as_value_expression

# Such as "text", "uuid" or "date,int".
KeyType: TypeAlias = str

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork_in_child)


class Filter(_native.Filter):
    """What every filter can do. `key in filter` means "maybe"; its opposite is certain.

    One filter holds keys of one type, and raises TypeError for any other:

    - int: integers of any width from -2**63 to 2**64 - 1, and whole floats below
      2**53 in size (2**24 for float32, 2**11 for float16), since one null turns a
      pandas column into floats. Other floats raise ValueError. Wider integers
      need `keys="int128"`.
    - text, domain: a str as its UTF-8, or bytes. The empty string is a key.
    - hex: a str as the bytes that it spells, or bytes.
    - uuid, decimal, date, timestamp: a value of that type, or a str that spells
      one. A uuid filter also takes 16 bytes, and a decimal filter integers.
    - several parts: a tuple, or the row of a table.

    NumPy and Arrow scalars count as their values. A null (None, NaN, NA, NaT, a
    masked item) is in no filter. An error about a column's key names its row.

    Filters pickle, and several threads may use one at once. A forked child can
    use its copy, unless the filter takes inserts and another thread was using it
    at the fork: that copy raises RuntimeError.
    """

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        raise TypeError(f"a {cls.__name__} comes from tamis.build, which takes a `kind`")

    @overload
    def contains_many(self, keys: Column, /, *, threads: int | None = None) -> Mask: ...

    @overload
    def contains_many(self, keys: Expression, /, *, threads: int | None = None) -> Expression: ...

    def contains_many(self, keys: Any, /, *, threads: int | None = None) -> Any:
        """Return a NumPy array with `key in self` for each key.

        NumPy, Arrow, pandas and polars columns and tables are read in place and
        without the GIL, so no other thread may write to them meanwhile. A strided,
        unaligned or byte-swapped array is copied first. These go an object at a
        time, which is slower: other iterables, NumPy's `object` and `StringDType`,
        polars' `Object` and `Int128`, and pandas' extension types without pyarrow.

        Args:
            keys: The column. A polars expression gives an expression.
            threads: The most threads to use from 262,144 rows on; by default all cores.
        """
        expression = as_expression(keys, partial(self.contains_many, threads=threads))
        if expression is not None:
            return expression
        return self._contains_many(plain_column(keys), _thread_count(threads))

    @overload
    def covers_domain_many(self, names: Column, /, *, threads: int | None = None) -> Mask: ...

    @overload
    def covers_domain_many(
        self, names: Expression, /, *, threads: int | None = None
    ) -> Expression: ...

    def covers_domain_many(self, names: Any, /, *, threads: int | None = None) -> Any:
        """Return a NumPy array with `self.covers_domain(name)` for each name.

        It takes the same columns and expressions as `contains_many`.
        """
        expression = as_expression(names, partial(self.covers_domain_many, threads=threads))
        if expression is not None:
            return expression
        return self._contains_many(plain_column(names), _thread_count(threads), subdomains=True)

    @overload
    def get_many(self, keys: Column, /, *, threads: int | None = None) -> Values: ...

    @overload
    def get_many(self, keys: Expression, /, *, threads: int | None = None) -> Expression: ...

    def get_many(self, keys: Any, /, *, threads: int | None = None) -> Any:
        """Return a NumPy array with `self.get(key)` for each key.

        Integers come as a masked array of int64, with -1 under the mask, and
        strings as an array of objects that has None for no value. It takes the
        same columns as `contains_many`. A polars expression gives one of Int64
        or String, with nulls.

        A member always gets its own value. An absent key gets none, except at
        the filter's rate, and then a valid one; see `get`.

        >>> counts = build({"ash": 3, "elm": 70}, fpr=1e-9)
        >>> counts.get_many(["elm", "oak", None]).tolist()
        [70, None, None]
        """
        return self._values_of(keys, threads, subdomains=False)

    @overload
    def get_covering_many(self, names: Column, /, *, threads: int | None = None) -> Values: ...

    @overload
    def get_covering_many(
        self, names: Expression, /, *, threads: int | None = None
    ) -> Expression: ...

    def get_covering_many(self, names: Any, /, *, threads: int | None = None) -> Any:
        """Return `self.get_covering(name)` for each name, in the form that `get_many` has."""
        return self._values_of(names, threads, subdomains=True)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The strings that are its values, sorted. It is empty if it has integers, or no values."""
        return tuple(self._labels())

    @cached_property
    def _labels_and_none(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], object)

    def _values_of(self, keys: Any, threads: int | None, *, subdomains: bool) -> Any:
        def ask(column: Column) -> Numbers:
            return self._get_many(plain_column(column), _thread_count(threads), subdomains)

        expression = as_value_expression(keys, ask, self.labels)
        return as_array(ask(keys), self._labels_and_none) if expression is None else expression

    def add_many(self, keys: Column, /) -> Mask | None:
        """Add each key, and skip nulls. If a key is refused, none is added.

        Past its capacity a filter raises OverflowError, though a Bloom filter
        keeps the keys. Only the filters for streams return something.

        The batch is hashed first, in 9 bytes a row, and then added as one step.
        """
        return reporting(self._add_many, plain_column(keys))

    def __reduce__(self) -> tuple[Callable[[bytes], "Filter"], tuple[bytes], object]:
        stamps = self._stamps()
        return from_bytes, (self.to_bytes(),), stamps or None

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.size_in_bytes

    def __repr__(self) -> str:
        count = self.key_count
        parts = [f"{count:,} {self.key_type or 'untyped'} key{'' if count == 1 else 's'}"]
        if self.has_values:
            parts[0] += f" with {'text' if self.labels else 'int'} values"
        if self.capacity:
            parts.append(f"capacity {self.capacity:,}")
        parts += [f"fpr {self.fpr:.3g}", f"{self.size_in_bytes:,} bytes"]
        if self.seed:
            parts.append(f"seed {self.seed}")
        parts += [rule for rule in ("trim", "ignore_case") if getattr(self, rule)]
        return f"<tamis.{type(self).__name__}: {', '.join(parts)}>"


class Reporting(Filter):
    """The filters for streams, which tell new keys from seen ones."""

    def add_many(self, keys: Column, /) -> Mask:
        """Add each key, and return a NumPy array that tells which were new.

        A repeat or a null is never called new; a new key is called a repeat at
        the filter's rate. If a key is refused, none is added. An exception that
        comes once keys have been added, such as KeyboardInterrupt or
        MemoryError, has the array for those as its `mask`; a second try would
        call them repeats. Without a `mask`, no key was added as new.

        The batch is hashed first, in 9 bytes a row, and then added as one step,
        so a key is new to only one thread.
        """
        return reporting(self._add_many, plain_column(keys))


class Uniting(Filter):
    """The filters that take unions."""

    def __or__(self, other: Self) -> Self:
        """Return the filter of the keys of both.

        Raises ValueError if their sizes, seeds or key rules differ, and
        OverflowError if the union would be overfull.
        """
        if not isinstance(other, CLASSES[self.kind]):
            return NotImplemented
        return cast(Self, wrap(self._union(other)))

    def __ior__(self, other: Self) -> Self:
        """Add the keys of `other`. It fails as `|` does, and then changes nothing."""
        if not isinstance(other, CLASSES[self.kind]):
            return NotImplemented
        self._update(other)
        return self


class BlockedBloomFilter(Uniting):
    """The filter with the fastest lookups. It takes inserts and unions.

    Its rate at `capacity` distinct keys is at most `fpr`, by default 1/256.
    Past that, adding keeps the keys and raises OverflowError, unless
    `allow_overfill` accepts an ever higher rate. The other options are those of
    `tamis.build`.

    >>> evens, odds = BlockedBloomFilter(1000, 0.01), BlockedBloomFilter(1000, 0.01)
    >>> evens.add_many([2, 4, 6])
    >>> odds.add(5)
    True
    >>> (evens | odds).contains_many([4, 5, 7])
    array([ True,  True, False])
    """

    def __new__(
        cls,
        capacity: int,
        fpr: float | None = None,
        *,
        bits_per_key: float | None = None,
        allow_overfill: bool = False,
        seed: int = 0,
        keys: KeyType | None = None,
        trim: bool = False,
        ignore_case: bool = False,
    ) -> Self:
        contents = empty(
            kind="bloom",
            capacity=_required(capacity),
            fpr=fpr,
            bits_per_key=bits_per_key,
            allow_overfill=allow_overfill,
            seed=seed,
            keys=keys,
            trim=trim,
            ignore_case=ignore_case,
        )
        return _native.Filter.__new__(cls, contents)


class PrefixFilter(Filter):
    """A smaller filter than Bloom's at one rate, 0.39%, that takes `capacity` inserts.

    Repeats count towards the capacity. The options are those of `tamis.build`.

    >>> trees = PrefixFilter(1000)
    >>> trees.add_many(["ash", "elm"])
    >>> "elm" in trees
    True
    """

    def __new__(
        cls,
        capacity: int,
        *,
        seed: int = 0,
        keys: KeyType | None = None,
        trim: bool = False,
        ignore_case: bool = False,
    ) -> Self:
        contents = empty(
            kind="prefix",
            capacity=_required(capacity),
            seed=seed,
            keys=keys,
            trim=trim,
            ignore_case=ignore_case,
        )
        return _native.Filter.__new__(cls, contents)


class GrowingFilter(Reporting):
    """A filter for streams of unknown length. Its rate stays under `fpr`, by default 1e-9.

    `capacity` sizes only its first stage. The other options are those of `tamis.build`.

    >>> seen = GrowingFilter()
    >>> seen.add_many(["a", "b", "a", None])
    array([ True,  True, False, False])
    """

    def __new__(
        cls,
        fpr: float | None = None,
        *,
        capacity: int | None = None,
        seed: int = 0,
        keys: KeyType | None = None,
        trim: bool = False,
        ignore_case: bool = False,
    ) -> Self:
        contents = empty(
            kind="growing",
            fpr=fpr,
            capacity=capacity,
            seed=seed,
            keys=keys,
            trim=trim,
            ignore_case=ignore_case,
        )
        return _native.Filter.__new__(cls, contents)


class BinaryFuseFilter(Filter):
    """A fixed set that is quick to ask one key at a time, from `tamis.build(kind="fuse")`."""


class ThresholdFilter(Filter):
    """A fixed Bloom filter with fewer false positives, from `tamis.build(kind="threshold")`."""


class LineFilter(Filter):
    """The smallest filter of a fixed set, which may have values: what `tamis.build` makes."""


# `tamis._quotient` adds its own.
CLASSES: dict[str, type[Filter]] = {
    "bloom": BlockedBloomFilter,
    "prefix": PrefixFilter,
    "growing": GrowingFilter,
    "fuse": BinaryFuseFilter,
    "threshold": ThresholdFilter,
    "line": LineFilter,
}


def open(path: str | PathLike[str], *, verify: bool = True, mmap: bool = False) -> Filter:
    """Open a filter's file. Raises ValueError if it is damaged or is no filter.

    Args:
        path: Adding keys to the filter leaves this file as it is.
        verify: If False, the contents are not checked, and damage gives wrong answers.
        mmap: Map the file instead of reading it, so that processes share its
            pages. While the filter lives, the file may then be replaced or
            deleted, but not written into, as `cp` does.
    """
    if isinstance(path, str) and re.match(r"\w\w+://", path) and not os.path.exists(path):
        raise FileNotFoundError(
            "tamis.open reads a local file, not a URL; download it, and call tamis.from_bytes"
        )
    return wrap(_native.open(path, verify, bool(mmap)))


def from_bytes(data: bytes | bytearray | memoryview, /) -> Filter:
    """Load a copy of what `to_bytes` returned. Raises ValueError if it is damaged."""
    return wrap(_native.from_bytes(data if isinstance(data, bytes) else memoryview(data).tobytes()))


def wrap(contents: _native.Contents) -> Filter:
    return _native.Filter.__new__(CLASSES[contents.kind], contents)


def reporting(change: Callable[[object, list[Mask]], None], keys: object) -> Mask:
    """Return the mask that `change` reports, if any, or else hand it over with the exception."""
    report: list[Mask] = []
    try:
        change(keys, report)
        # Python runs signal handlers at calls, so there is none between here and the caller.
        return report[0] if report else None  # type: ignore[return-value]
    except BaseException as error:
        if report:
            vars(error)["mask"] = report[0]
            error.add_note("The filter has changed. This exception's `mask` tells for which rows.")
        raise


def empty(**options: object) -> _native.Contents:
    return _native.Builder(**options).build(iter(()))


def _thread_count(threads: int | None) -> int:
    if threads is not None and threads < 0:
        raise ValueError(f"threads cannot be negative, and is {threads}")
    return threads or 0


def _required(capacity: int | None) -> int:
    if capacity is None:
        raise TypeError("this filter needs a capacity; a GrowingFilter does not")
    return capacity

"""Building any kind of filter on one machine."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from os import PathLike
from typing import Literal, TypeAlias

from tamis import _native
from tamis._filters import Filter, KeyType, wrap
from tamis._keys import Column, plain_column
from tamis._values import Merge, plain_bands, plain_values

Kind: TypeAlias = Literal[
    "auto", "bloom", "prefix", "growing", "fuse", "threshold", "line", "quotient"
]
Layout: TypeAlias = Literal["inline", "plain", "indexed", "packed", "offsets", "ranked"]


def build(
    column: Column,
    /,
    *,
    values: Column | None = None,
    merge: Merge | None = None,
    bands: Iterable[int] | None = None,
    kind: Kind = "auto",
    fpr: float | None = None,
    bits_per_key: float | None = None,
    capacity: int | None = None,
    allow_overfill: bool = False,
    ignore_repeats: bool = False,
    seed: int = 0,
    keys: KeyType | None = None,
    trim: bool = False,
    ignore_case: bool = False,
    threads: int | None = None,
    memory: int | None = None,
    output: str | PathLike[str] | None = None,
    note: str | None = None,
    exclude: Column | None = None,
    layout: Layout | None = None,
    block_bits: int | None = None,
    threshold_bits: int | None = None,
    block_capacity: int | None = None,
    probes: int | None = None,
) -> Filter:
    """Return a filter of the keys in `column`. They may repeat, and nulls are skipped.

    Args:
        column: Any iterable, or a NumPy, Arrow, pandas or polars column. Each
            row of a table, of a struct column or of tuples is one key. A dict,
            or any Mapping, keeps its values; `build(d.keys())` leaves them out.
        values: A column with each key's value, which `Filter.get` returns: all
            integers from 0 to 2**32 - 1 (whole floats will do), or all strings,
            of which 2**20 may be distinct, with 64 MiB in all. A null key drops
            its row, and a null value is an error. A member always gets its own
            value; an absent key gets none, except at the rate `fpr`, and then a
            valid one. Only a line filter takes values, and then no `bits_per_key`.
            A key grows by the bits that tell the distinct values apart or, past
            256 distinct integers, that span their range.
        merge: What a key that has several values gets, in place of an error:
            the "first", the "max", or with "join" a string of them all, sorted,
            with commas between. "max" compares strings that spell numbers as
            numbers, and refuses those that it cannot rank, such as "9%" and
            "10%". Two keys that share their 64-bit hash
            count as one, as happens in one build in 37 of a billion strings,
            and never with integers; another `seed` parts them.
        bands: Ascending integers. Each value, which may then be any int or float,
            is rounded down to one of them; one below the first is an error.
        kind: "auto" is a line filter, or a Bloom filter if there is a capacity.
        fpr: The highest acceptable false-positive rate; by default 1/256, and
            1e-9 for domain and ip keys and for a growing filter.
        bits_per_key: The size, in place of a rate.
        capacity: How many keys to make room for, so that more can be added.
        allow_overfill: As for `BlockedBloomFilter`.
        ignore_repeats: As for `QuotientFilter`, which it implies.
        seed: The seed of the hash functions.
        keys: Their type; by default that of the first. With "hex", "uuid",
            "decimal", "date" or "timestamp", a str is read as one. A list such
            as "date,int" has a type for each part. With "domain",
            ".a.example" covers the names beneath it; with "ip", a key may be a block.
        trim: Drop ASCII white space around text keys, now and in every query.
        ignore_case: Likewise, ignore the case of letters.
        threads: The most threads to use; by default all cores.
        memory: The most bytes to use, from 32 MiB. A line filter spills to disk.
        output: A file to build into and open. A line filter can then exceed
            `memory`, and is mapped if it takes over half of that; see `tamis.open`.
            A fixed set of no keys never replaces one that has some, and nor does a build
            that Ctrl-C stops. That takes up to a second, or longer while the build
            frees memory; a step such as a sort ends in the background.
        note: A text to store with the filter, such as where its keys came from.
        exclude: A column of keys that must never match, even if `column` has
            them too. Only the kinds that take no more keys allow it.
        layout, block_bits, threshold_bits, block_capacity, probes: The shape of
            a threshold filter, as on the command line. Each implies that kind.

    Raises:
        TypeError: A key is of no supported type, or not of the same type as the others,
            or a value is no number or str.
        ValueError: An option is out of range or does not suit the kind, a key is malformed,
            a value is missing or out of range, or the columns differ in length. Or a key
            has two values: the error names it, unless `column` can be read only once.
        OverflowError: There are more keys than `capacity`.
        OSError: `output` cannot be written, which shows before a key is read.

    >>> ids = build(range(100_000), fpr=1e-3)
    >>> 42 in ids, round(ids.bits_per_key)
    (True, 10)
    >>> lists = build(["a.example", "b.example", "a.example"], values=["ads", "ads", "spam"],
    ...               merge="join", keys="domain")
    >>> lists.get("a.example"), lists.get("c.example"), lists.labels
    ('ads,spam', None, ('ads', 'ads,spam'))
    """
    builder = _native.Builder(
        merge=merge,
        bands=plain_bands(bands),
        kind=kind,
        fpr=fpr,
        bits_per_key=bits_per_key,
        capacity=capacity,
        allow_overfill=allow_overfill,
        ignore_repeats=ignore_repeats,
        seed=seed,
        keys=keys,
        trim=trim,
        ignore_case=ignore_case,
        threads=threads,
        memory=memory,
        note=note,
        layout=layout,
        block_bits=block_bits,
        threshold_bits=threshold_bits,
        block_capacity=block_capacity,
        probes=probes,
    )
    excluded = None if exclude is None else plain_column(exclude)
    again = None if isinstance(column, Iterator) else partial(plain_column, column)
    if values is not None:
        paired = plain_values(values, column)
    else:
        paired = iter(column.values()) if isinstance(column, Mapping) else None
    try:
        return wrap(builder.build(plain_column(column), output, excluded, memory, paired, again))
    except (TypeError, ValueError) as error:
        if isinstance(column, Mapping):
            error.add_note("A dict's values are stored too; tamis.build(d.keys()) leaves them out.")
        raise

"""Building any kind of filter on one machine."""

from os import PathLike
from typing import Literal, TypeAlias

from tamis import _native
from tamis._filters import Filter, KeyType, wrap
from tamis._keys import Column, plain_column

Kind: TypeAlias = Literal[
    "auto", "bloom", "prefix", "growing", "fuse", "threshold", "line", "quotient"
]
Layout: TypeAlias = Literal["inline", "plain", "indexed", "packed", "offsets", "ranked"]


def build(
    column: Column,
    /,
    *,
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
            row of a table, of a struct column or of tuples is one key.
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
        TypeError: A key is of no supported type, or not of the same type as the others.
        ValueError: An option is out of range or does not suit the kind, or a key is malformed.
        OverflowError: There are more keys than `capacity`.
        OSError: `output` cannot be written, which shows before a key is read.

    >>> ids = build(range(100_000), fpr=1e-3)
    >>> 42 in ids, round(ids.bits_per_key)
    (True, 10)
    """
    builder = _native.Builder(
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
    return wrap(builder.build(plain_column(column), output, excluded, memory))

"""Building any kind of filter on one machine."""

import warnings
from os import PathLike
from typing import Literal, TypeAlias

from tamis import _native
from tamis._filters import Filter, KeyType, wrap
from tamis._keys import Column, plain_column

Kind: TypeAlias = Literal["auto", "bloom", "prefix", "growing", "fuse", "threshold", "line"]
Layout: TypeAlias = Literal["inline", "plain", "indexed", "packed", "offsets", "ranked"]


def build(
    column: Column,
    /,
    *,
    kind: Kind = "auto",
    fpr: float | None = None,
    bits_per_key: float | None = None,
    capacity: int | None = None,
    seed: int = 0,
    keys: KeyType | None = None,
    trim: bool = False,
    ignore_case: bool = False,
    threads: int | None = None,
    memory: int | None = None,
    output: str | PathLike[str] | None = None,
    layout: Layout | None = None,
    block_bits: int | None = None,
    threshold_bits: int | None = None,
    block_capacity: int | None = None,
    probes: int | None = None,
) -> Filter:
    """Return a filter of the keys in `column`. They may repeat, and nulls are skipped.

    Args:
        column: Any iterable, or a NumPy, Arrow, pandas or polars column.
        kind: "auto" is a line filter, or a Bloom filter if there is a capacity.
        fpr: The highest acceptable false-positive rate; by default 1/256.
        bits_per_key: The size, in place of a rate.
        capacity: How many keys to make room for, so that more can be added.
        seed: The seed of the hash functions.
        keys: Their type; by default that of the first. With "hex", a str is
            read as hexadecimal and bytes are the decoded key.
        trim: Drop ASCII white space around text keys, now and in every query.
        ignore_case: Likewise, ignore the case of ASCII letters.
        threads: The most threads to use; by default all cores.
        memory: The most bytes to use, from 32 MiB. A line filter spills to disk.
        output: A file to build into and map. A line filter can then exceed `memory`.
        layout, block_bits, threshold_bits, block_capacity, probes: The shape of
            a threshold filter, as on the command line. Each implies that kind.

    Raises:
        TypeError: A key is of no supported type, or not of the same type as the others.
        ValueError: An option is out of range or does not suit the kind, or a key is malformed.
        OverflowError: There are more keys than `capacity`.

    >>> ids = build(range(100_000), fpr=1e-3)
    >>> 42 in ids, round(ids.bits_per_key)
    (True, 11)
    """
    builder = _native.Builder(
        kind=kind,
        fpr=fpr,
        bits_per_key=bits_per_key,
        capacity=capacity,
        seed=seed,
        keys=keys,
        trim=trim,
        ignore_case=ignore_case,
        threads=threads,
        memory=memory,
        layout=layout,
        block_bits=block_bits,
        threshold_bits=threshold_bits,
        block_capacity=block_capacity,
        probes=probes,
    )
    contents, has_other_letters = builder.build(plain_column(column), output)
    built = wrap(contents)
    for doubt in doubts(built, fpr, has_other_letters):
        warnings.warn(doubt, RuntimeWarning, stacklevel=2)
    return built


def doubts(built: Filter, asked_fpr: float | None, has_other_letters: bool) -> list[str]:
    """Return the ways in which a new filter is not what its maker may think."""
    found = []
    if has_other_letters:
        found.append("ignore_case covers only A to Z, and some keys have other letters")
    # No filter can turn away an absent key whose whole hash is that of a member.
    if asked_fpr and built.key_count / 2**64 > asked_fpr / 100 and built.fpr > asked_fpr:
        found.append(
            f"with {built.key_count:,} keys, 64-bit hashes that collide raise "
            f"the rate from {asked_fpr:.3g} to {built.fpr:.3g}"
        )
    return found

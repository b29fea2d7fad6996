"""The steps of building a line filter on a cluster. An adapter only moves their results.

1. `hash`, `split`: a worker hashes a partition's keys, and cuts the hashes into ranges.
2. The engine brings the runs of each range together.
3. `merge`: a worker drops the repeats of a range, and settles each key's value.
4. `plan`: the driver adds up the ranges' counts, which settles the shards.
5. `build_pieces`: a worker builds the shards of a range, or the one shard of several.
6. `join`: the driver puts the pieces together.

Every step is a pure function, so a task may run any number of times, if the engine can read
the same rows again. A shard is an independent part of the filter, of up to about a million keys,
and a piece is its bytes. The driver checks each piece, and never sees a key or a hash.
Values travel as they were given, in 8 more bytes a key, and the driver sees each distinct text.

An estimate for 100 billion keys, which has not been run, at a microsecond a key, the default rate
and 2,048 ranges: 25 core-hours; a shuffle of 800 GB, and as much again on the workers' disks (in
memory on Dask); 49 million hashes in 2 GB for a task; 131,072 pieces, and a filter of 107 GB.
Collisions of hashes then add 5e-9 to the rate, so asking for less than 1e-8 gains little.
"""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict, cast

import numpy as np

from tamis import _native
from tamis._entries import Entries
from tamis._filters import KeyType, LineFilter, wrap
from tamis._keys import Column, plain_column
from tamis._values import plain_bands, plain_values

# Hashes and values travel in one byte order, whatever the workers' own.
_HASH_TYPE, _NUMBER_TYPE = np.dtype("<u8"), np.dtype("<i8")
# The most shards that a filter can have.
_MOST_RANGES = 1 << 20


class Options(TypedDict, total=False):
    """The options of `tamis.build` that apply on a cluster."""

    fpr: float | None
    bits_per_key: float | None
    seed: int
    keys: KeyType | None
    trim: bool
    ignore_case: bool
    note: str | None
    merge: Literal["max", "join"] | None
    bands: Iterable[int] | None


class Findings(NamedTuple):
    """What is known of some keys, besides their type and count. It travels as JSON."""

    key_lengths: list[int]
    warnings: list[str]
    # What a plan must know of their values, once those are merged.
    samples: list[int | str]

    @classmethod
    def of(cls, parts: Iterable["Run | Tally"]) -> "Findings":
        each = [cls(*json.loads(text)) for text in {part.findings for part in parts}]
        return cls(
            sorted({length for found in each for length in found.key_lengths}),
            sorted({warning for found in each for warning in found.warnings}),
            sorted({sample for found in each for sample in found.samples}, key=str),
        )


class Run(NamedTuple):
    """Sorted, distinct entries from one range. Its fields are those that any engine can carry."""

    range: int
    hashes: bytes
    numbers: bytes
    labels: str
    key_type: str
    findings: str

    @classmethod
    def of(cls, index: int, entries: Entries, key_type: str, findings: str) -> "Run":
        hashes = entries.hashes.astype(_HASH_TYPE, copy=False).tobytes()
        numbers = entries.numbers.astype(_NUMBER_TYPE, copy=False).tobytes()
        return cls(index, hashes, numbers, json.dumps(entries.labels), key_type, findings)

    def entries(self) -> Entries:
        hashes = np.frombuffer(self.hashes, _HASH_TYPE).astype(np.uint64, copy=False)
        numbers = np.frombuffer(self.numbers, _NUMBER_TYPE).astype(np.int64, copy=False)
        return Entries(hashes, numbers, json.loads(self.labels))


class Tally(NamedTuple):
    """What the driver must know of a run."""

    key_count: int
    key_type: str
    findings: str


NO_KEYS = Tally(0, "", json.dumps(Findings([], [], [])))


def tally(run: Run) -> Tally:
    return Tally(len(run.hashes) // _HASH_TYPE.itemsize, run.key_type, run.findings)


def count_ranges(partitions: int) -> int:
    """Round up to a power of two, like the count of shards, so that the two always nest."""
    if not 1 <= partitions <= _MOST_RANGES:
        raise ValueError(f"partitions is from 1 to 2**20, not {partitions}")
    return 1 << (partitions - 1).bit_length()


def split(run: Run, range_count: int) -> list[Run]:
    ranges = enumerate(run.entries().cut(0, range_count, range_count))
    return [Run.of(at, own, run.key_type, run.findings) for at, own in ranges if len(own.hashes)]


@dataclass(frozen=True)
class Job:
    """A build whose keys are not counted yet. It goes to every worker, seed and all."""

    options: Options
    has_values: bool

    @classmethod
    def start(cls, options: Options, has_values: bool = False) -> "Job":
        """Check the options here on the driver, before any work is done."""
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"a build on a cluster has no option {min(unknown)!r}")
        job = cls({**options, "bands": plain_bands(options.get("bands"))}, has_values)
        _native.Builder(**job.options).build(iter(()), values=iter(()) if has_values else None)
        job.plan([tally(job.merge(0, []))])
        return job

    def hash(self, column: Column, values: Column | None = None) -> Run:
        paired = None if values is None else plain_values(values, column)
        builder = _native.Builder(**self.options)
        entries, key_type, key_lengths, warned = builder.hash(plain_column(column), paired)
        findings = json.dumps(Findings(key_lengths, warned, []))
        return Run.of(0, Entries(*entries).sorted_distinct(), key_type or "", findings)

    def merge(self, index: int, runs: Iterable[Run]) -> Run:
        runs = list(runs)
        entries, findings = Entries.joined([run.entries() for run in runs]), Findings.of(runs)
        if self.has_values:
            merged, samples = _native.Builder(**self.options).merge_values(entries)
            entries, findings = Entries(*merged), findings._replace(samples=samples)
        else:
            entries = entries.sorted_distinct()
        return Run.of(index, entries, _key_type_of(runs), json.dumps(findings))

    def plan(self, tallies: list[Tally]) -> "Plan":
        """`tallies` has one entry for each range."""
        options, findings = self.options.copy(), Findings.of(tallies)
        if key_type := _key_type_of(tallies):
            options["keys"] = key_type
        key_count = sum(tally.key_count for tally in tallies)
        samples = findings.samples if self.has_values else None
        shard_count = _native.Builder(**options).plan(key_count, samples).shard_count
        return Plan(options, self.has_values, key_count, len(tallies), shard_count, findings)


@dataclass(frozen=True)
class Plan:
    """A build whose shards are settled."""

    options: Options
    has_values: bool
    key_count: int
    range_count: int
    shard_count: int
    findings: Findings

    @property
    def group_count(self) -> int:
        """Into how many groups of neighbouring ranges the building of pieces falls."""
        return min(self.range_count, self.shard_count)

    @property
    def ranges_per_group(self) -> int:
        return self.range_count // self.group_count

    def build_pieces(self, group: int, merged: Iterable[Run]) -> list[bytes]:
        """`merged` has the group's runs, which may be in parts and in any order."""
        parts = [run.entries() for run in merged if run.hashes]
        entries = Entries.joined(sorted(parts, key=lambda part: int(part.hashes[0])))
        count = self.shard_count // self.group_count
        first, plan = group * count, self._native_plan()
        shards = enumerate(entries.cut(first, count, self.shard_count), first)
        return [plan.build_piece(shard, own) for shard, own in shards]

    def join(self, pieces: Iterable[bytes]) -> LineFilter:
        contents, more_warnings = self._native_plan().join(pieces)
        for warning in self.findings.warnings + more_warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=3)
        return cast(LineFilter, wrap(contents))

    def _native_plan(self) -> _native.Plan:
        builder = _native.Builder(**self.options, key_lengths=self.findings.key_lengths)
        return builder.plan(self.key_count, self.findings.samples if self.has_values else None)


def _key_type_of(parts: Iterable[Run | Tally]) -> str:
    key_types = sorted({part.key_type for part in parts} - {""})
    if len(key_types) > 1:
        raise TypeError(f"the column mixes {' and '.join(key_types)} keys; name one with `keys`")
    return key_types[0] if key_types else ""

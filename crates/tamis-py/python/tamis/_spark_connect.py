"""What `tamis.spark` does on Spark Connect, which has neither RDDs nor broadcast variables."""

import functools
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession, functions

import tamis
from tamis._cluster import NO_KEYS, Job, Plan, Run, Tally, count_ranges, split
from tamis._filters import Filter, LineFilter

Batches: TypeAlias = Iterable[pa.RecordBatch]

# Spark's own default, for a service whose setting is no number.
_SHUFFLE_PARTITIONS = 200
# A range may be far larger than Spark likes a cell to be.
_CELL_KEYS = 1 << 20


def build(job: Job, runs: DataFrame, partitions: int | None) -> LineFilter:
    """`runs` has the fields of `Run`, and its hashes are not yet cut into ranges."""
    if partitions is None:
        setting = str(runs.sparkSession.conf.get("spark.sql.shuffle.partitions"))
        partitions = int(setting) if setting.isdigit() else _SHUFFLE_PARTITIONS
    range_count = count_ranges(partitions)

    def cut(batches: Batches) -> Batches:
        return (batch_of(split(run, range_count)) for run in _runs_in(batches) if run.hashes)

    def merge(batches: Batches) -> Batches:
        for index, own in groupby(_runs_in(batches), lambda run: run.range):
            yield from (batch_of([cell]) for cell in _cells(job.merge(index, own)))

    shuffled = _gathered(runs.mapInArrow(cut, runs.schema), range_count, 1)
    ranges = shuffled.mapInArrow(merge, runs.schema).persist(StorageLevel.DISK_ONLY)
    try:
        tallies = _tallies(ranges)
        plan = job.plan([tallies[index] for index in range(range_count)])
        return plan.join(chain(_pieces(plan, ranges), _empty_pieces(plan, tallies)))
    finally:
        ranges.unpersist()


def share(session: SparkSession, members: Filter) -> Callable[[], Filter]:
    """Upload a filter, and return the call that gives it to a worker.

    Inside a function it would travel with every task, and could not pass gRPC's 128 MiB.
    """
    name = f"{uuid.uuid4().hex}.tamis"
    with tempfile.TemporaryDirectory() as directory:
        members.save(Path(directory, name))
        session.addArtifact(str(Path(directory, name)), file=True)
    return lambda: _open(name)


def batch_of(runs: list[Run]) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([run._asdict() for run in runs])


@functools.lru_cache(maxsize=8)
def _open(name: str) -> Filter:
    # A client need not have this part of PySpark.
    from pyspark import SparkFiles

    return tamis.open(SparkFiles.get(name))


def _runs_in(batches: Batches) -> Iterator[Run]:
    return (Run(**row) for batch in batches for row in batch.to_pylist())


def _cells(run: Run) -> Iterator[Run]:
    """Only the first has the findings, which may list many texts."""
    entries = run.entries()
    for start in range(0, len(entries.hashes), _CELL_KEYS):
        findings = "" if start else run.findings
        yield Run.of(run.range, entries.part(start, start + _CELL_KEYS), run.key_type, findings)


def _gathered(runs: DataFrame, group_count: int, ranges_per_group: int) -> DataFrame:
    """Bring the runs of each group next to each other. A partition may get several groups."""
    group = functions.expr(f"`range` div {ranges_per_group}")
    return runs.repartition(group_count, group).sortWithinPartitions("range")


def _tallies(ranges: DataFrame) -> dict[int, Tally]:
    tallies: dict[int, Tally] = defaultdict(lambda: NO_KEYS)
    cells = ranges.selectExpr("`range`", "length(hashes) div 8", "key_type", "findings")
    for index, key_count, key_type, findings in cells.collect():
        so_far = tallies[index]
        tallies[index] = Tally(so_far.key_count + key_count, key_type, findings or so_far.findings)
    return tallies


def _pieces(plan: Plan, ranges: DataFrame) -> Iterator[bytes]:
    size = plan.ranges_per_group

    def build_pieces(batches: Batches) -> Batches:
        for group, cells in groupby(_runs_in(batches), lambda run: run.range // size):
            for piece in plan.build_pieces(group, cells):
                yield pa.RecordBatch.from_pydict({"piece": [piece]})

    groups = ranges if size == 1 else _gathered(ranges, plan.group_count, size)
    rows = groups.mapInArrow(build_pieces, "piece binary").toLocalIterator()
    return (bytes(row.piece) for row in rows)


def _empty_pieces(plan: Plan, tallies: dict[int, Tally]) -> Iterator[bytes]:
    """No task sees a group that has no rows."""
    filled = {index // plan.ranges_per_group for index, own in tallies.items() if own.key_count}
    for group in set(range(plan.group_count)) - filled:
        yield from plan.build_pieces(group, [])

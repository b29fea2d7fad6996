"""Build and apply filters on Apache Spark. Needs `tamis[spark]` on the driver and the workers."""

from collections.abc import Iterable, Iterator
from typing import Unpack

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, functions

from tamis._cluster import Job, Options, Run, count_ranges, split, tally
from tamis._filters import Filter, LineFilter

__all__ = ["build", "filter"]

_RUN_SCHEMA = "range long, hashes binary, key_type string, findings string"
# Spark's batches are too short to be worth cutting into ranges one by one.
_ROWS_PER_RUN = 1 << 20


def build(
    frame: DataFrame,
    column: str | Column,
    *,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> LineFilter:
    """Return the very filter that `tamis.build` would make of a column, built by the workers.

    Args:
        frame: It is read once.
        column: A column's name, or an expression.
        partitions: Into how many ranges the hashes are shuffled, rounded up to a
            power of two. By default, as many as `frame` has partitions.
        options: `fpr`, `bits_per_key`, `seed`, `keys`, `trim`, `ignore_case` and `note`.
    """
    job = Job.start(options)
    keys = frame.select(_expression(column).alias("key"))
    # `rdd` may run the frame's own shuffles, so it is asked for only once.
    runs = keys.mapInArrow(lambda batches: _hash(job, batches), _RUN_SCHEMA).rdd
    range_count = count_ranges(
        max(runs.getNumPartitions(), 1) if partitions is None else partitions
    )
    ranges = (
        runs.flatMap(lambda row: [(run.range, run) for run in split(Run(*row), range_count)])
        .partitionBy(range_count, lambda index: index)
        .mapPartitionsWithIndex(
            lambda index, pairs: [(index, job.merge(index, (run for _, run in pairs)))]
        )
        .persist(StorageLevel.DISK_ONLY)
    )
    pieces = None
    try:
        plan = job.plan(ranges.values().map(tally).collect())
        groups = ranges
        if plan.ranges_per_group > 1:
            groups = ranges.partitionBy(
                plan.group_count, lambda index: index // plan.ranges_per_group
            )
        pieces = groups.values().mapPartitionsWithIndex(plan.build_pieces)
        # Built all at once, then fetched a partition at a time: `collect` would hold
        # the filter three times over, and stop at spark.driver.maxResultSize.
        pieces.persist(StorageLevel.DISK_ONLY).count()
        return plan.join(pieces.toLocalIterator(prefetchPartitions=True))
    finally:
        ranges.unpersist()
        if pieces is not None:
            pieces.unpersist()


def filter(frame: DataFrame, column: str | Column, members: Filter) -> DataFrame:
    """Return the rows of `frame` whose key may be in `members`, which is broadcast.

    `column` is a column's name, or an expression. Rows with a null key are dropped.
    """
    broadcast = frame.sparkSession.sparkContext.broadcast(members)

    def contains_many(keys: pa.Array) -> pa.Array:
        return pa.array(broadcast.value.contains_many(keys))

    return frame.filter(functions.arrow_udf(contains_many, "boolean")(_expression(column)))


def _expression(column: str | Column) -> Column:
    # Unquoted, a dot in a name would pick a field, and a star every column.
    if isinstance(column, str):
        return functions.col("`" + column.replace("`", "``") + "`")
    return column


def _hash(job: Job, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for keys in _long_columns(batches):
        yield pa.RecordBatch.from_pylist([job.hash(keys)._asdict()])


def _long_columns(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.ChunkedArray]:
    chunks, row_count = [], 0
    for batch in batches:
        chunks.append(batch.column(0))
        row_count += batch.num_rows
        if row_count >= _ROWS_PER_RUN:
            yield pa.chunked_array(chunks)
            chunks, row_count = [], 0
    if chunks:
        yield pa.chunked_array(chunks)

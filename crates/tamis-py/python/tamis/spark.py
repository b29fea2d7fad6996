"""Build and apply filters on Apache Spark. Needs `tamis[spark]` on the driver and the workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, Unpack

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import BooleanType

from tamis import _spark_connect
from tamis._cluster import Job, Options, Run, count_ranges, split, tally
from tamis._filters import Filter, LineFilter

__all__ = ["build", "filter"]

_Key: TypeAlias = str | Column | list[str | Column] | list[str]

_RUN_SCHEMA = (
    "range long, hashes binary, numbers binary, labels string, key_type string, findings string"
)
# Spark's batches are too short to be worth cutting into ranges one by one.
_ROWS_PER_RUN = 1 << 20


def build(
    frame: DataFrame,
    column: _Key,
    *,
    values: str | Column | None = None,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> LineFilter:
    """Return the very filter that `tamis.build` would make of a column, built by the workers.

    Args:
        frame: It is read once.
        column: A column's name or an expression, or a list of them for a key of several parts.
        values: The name or the expression of the values, as in `tamis.build`. A task then takes
            about three times the memory. The error for a key with two values does not name it.
        partitions: Into how many ranges the hashes are shuffled, rounded up to a
            power of two. By default, as many as `frame` has partitions; on Spark
            Connect, which does not tell, `spark.sql.shuffle.partitions`. A task holds
            one range, at about 40 bytes a key: raise it for a few large partitions,
            and lower it for many thousands of small ones.
        options: `fpr`, `bits_per_key`, `seed`, `keys`, `trim`, `ignore_case`, `note`, `bands`
            and `merge`, which cannot be "first", as the rows have no order.

    Strings are compared as bytes, whatever their collation. A `timestamp` is an instant, and a
    `timestamp_ntz` has no zone. For UUIDs that are kept as strings, pass `keys="uuid"`. On Spark
    Connect the filter is the result of one query, so it must fit `spark.driver.maxResultSize`.
    """
    job = Job.start(options, values is not None)
    paired = [] if values is None else [_expression(values).alias("value")]
    rows = frame.select(_expression(column).alias("key"), *paired)
    hashed = rows.mapInArrow(lambda batches: _hash(job, batches), _RUN_SCHEMA)
    if _is_connect(frame):
        return _spark_connect.build(job, hashed, partitions)

    # `rdd` may run the frame's own shuffles, so it is asked for only once.
    runs = hashed.rdd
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


def filter(frame: DataFrame, column: _Key, members: Filter) -> DataFrame:
    """Return the rows of `frame` whose key may be in `members`, which each worker fetches once.

    `column` is as for `build`. Rows with a null key, or a null part in it, are dropped.

    Before Spark 4.1 whole rows go through Python, so select the columns that you need first; the
    result has lost any alias of the frame. On Spark Connect the filter is uploaded as a file, which
    stays until the session ends. If it is large, the processes of one machine share one copy.
    """
    key, fetch = _expression(column), _share(frame, members)

    def contains_many(keys: pa.Array) -> pa.Array:
        return pa.array(fetch().contains_many(keys))

    if hasattr(functions, "arrow_udf"):
        return frame.filter(functions.arrow_udf(contains_many, BooleanType())(key))
    return _filter_whole_rows(frame, key, contains_many)


def _filter_whole_rows(
    frame: DataFrame, key: Column, test: Callable[[pa.Array], pa.Array]
) -> DataFrame:
    """Before Spark 4.1, one column can reach Python only through pandas, which rounds integers."""

    def keep(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (batch.filter(test(batch.column(0))) for batch in batches)

    # `mapInArrow` looks columns up by name, which fails on a dot and on a name used twice.
    names = [f"c{index}" for index in range(len(frame.columns))]
    keyed = frame.select(key, "*").toDF("key", *names)
    return keyed.mapInArrow(keep, keyed.schema).drop("key").toDF(*frame.columns)


def _is_connect(frame: DataFrame) -> bool:
    return type(frame).__module__.startswith("pyspark.sql.connect")


def _share(frame: DataFrame, members: Filter) -> Callable[[], Filter]:
    if _is_connect(frame):
        return _spark_connect.share(frame.sparkSession, members)
    broadcast = frame.sparkSession.sparkContext.broadcast(members)
    return lambda: broadcast.value


def _expression(column: _Key) -> Column:
    if isinstance(column, list | tuple):
        if not column:
            raise ValueError("a key needs at least one column")
        parts = (_expression(part).alias(f"part{index}") for index, part in enumerate(column))
        return functions.struct(*parts)
    # Unquoted, a dot in a name would pick a field, and a star every column.
    if isinstance(column, str):
        return functions.col("`" + column.replace("`", "``") + "`")
    return column


def _hash(job: Job, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for table in _long_tables(batches):
        yield _spark_connect.batch_of([job.hash(*table.columns)])


def _long_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    chunks, row_count = [], 0
    for batch in batches:
        chunks.append(batch)
        row_count += batch.num_rows
        if row_count >= _ROWS_PER_RUN:
            yield pa.Table.from_batches(chunks)
            chunks, row_count = [], 0
    if chunks:
        yield pa.Table.from_batches(chunks)

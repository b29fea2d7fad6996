"""Build and apply filters on Dask. Needs `tamis[dask]` on the client, scheduler and workers."""

from collections.abc import Hashable
from itertools import chain
from typing import Any, TypeAlias, Unpack

import dask
import pandas as pd
import pyarrow as pa
from dask.dataframe import DataFrame

from tamis._cluster import Job, Options, Run, count_ranges, split, tally
from tamis._filters import Filter, LineFilter

__all__ = ["build", "filter"]

_Key: TypeAlias = Hashable | list[Any]

# Dask takes a column of Python objects for text, so the hashes need a type of their own.
_RUN_TYPES = {
    "range": "int64",
    "hashes": pd.ArrowDtype(pa.large_binary()),
    "numbers": pd.ArrowDtype(pa.large_binary()),
    "labels": pd.ArrowDtype(pa.large_string()),
    "key_type": pd.ArrowDtype(pa.large_string()),
    "findings": pd.ArrowDtype(pa.large_string()),
}

_ROWS_SAMPLED = 1000


def build(
    frame: DataFrame,
    column: _Key,
    *,
    values: Hashable | None = None,
    partitions: int | None = None,
    **options: Unpack[Options],
) -> LineFilter:
    """Return the very filter that `tamis.build` would make of a column, built by the workers.

    Args:
        frame: It is read once.
        column: A column's name, or a list of them for a key of several parts.
        values: The name of the column of values, as in `tamis.build`. A task then takes
            about three times the memory. The error for a key with two values does not name it.
        partitions: Into how many ranges the hashes are shuffled, rounded up to a
            power of two. By default, as many as `frame` has partitions. A task holds one
            range, at about 40 bytes a key: raise it for a few large partitions, and
            lower it for many thousands of small ones.
        options: `fpr`, `bits_per_key`, `seed`, `keys`, `trim`, `ignore_case`, `note`, `bands`
            and `merge`, which cannot be "first", as the rows have no order.

    Dask turns a column of Python objects into strings, unless `dataframe.convert-string` is off.
    Give such a column its proper dtype, or name its type with `keys`.
    """
    job = Job.start(options, values is not None)
    range_count = count_ranges(frame.npartitions if partitions is None else partitions)
    paired = None if values is None else frame[values]
    runs = frame[column].map_partitions(_split, paired, job, range_count, meta=_table_of([]))
    shuffled = runs.set_index("range", divisions=[*range(range_count + 1)]).to_delayed()
    ranges = dask.persist(
        *(dask.delayed(_merge)(job, index, table) for index, table in enumerate(shuffled))
    )

    plan = job.plan(list(dask.compute(*map(dask.delayed(tally), ranges))))
    size = plan.ranges_per_group
    pieces = [
        dask.delayed(plan.build_pieces)(group, ranges[group * size : (group + 1) * size])
        for group in range(plan.group_count)
    ]
    return plan.join(chain.from_iterable(dask.compute(*pieces)))


def filter(frame: DataFrame, column: _Key, members: Filter) -> DataFrame:
    """Return the rows of `frame` whose key may be in `members`. Rows with a null key are dropped.

    `column` is as for `build`. The filter is one node of the graph, which each worker fetches once.
    """
    for name in column if isinstance(column, list) else [column]:
        if name not in frame.columns:
            raise KeyError(name)
    return frame.map_partitions(_keep, column, dask.delayed(members), meta=frame)


def _keep(partition: pd.DataFrame, column: _Key, members: Filter) -> pd.DataFrame:
    return partition[members.contains_many(partition[column])]


def _split(
    keys: pd.Series | pd.DataFrame, values: pd.Series | None, job: Job, range_count: int
) -> pd.DataFrame:
    if job.options.get("keys") is None:
        _refuse_spelled_decimals(pd.DataFrame(keys))
    return _table_of(split(job.hash(keys, values), range_count))


def _refuse_spelled_decimals(table: pd.DataFrame) -> None:
    for name, column in table.select_dtypes("string").items():
        texts = column.head(_ROWS_SAMPLED).dropna().str
        if texts.fullmatch(r"-?\d+(\.\d+)?(E[-+]\d+)?").all() and texts.contains(r"\.").any():
            raise TypeError(
                f"the column {name!r} has decimals as strings, as Dask makes of Decimal objects, "
                'so "1.50" would not match "1.5"; pass keys="decimal", or else keys="text"'
            )


def _merge(job: Job, index: int, table: pd.DataFrame) -> Run:
    return job.merge(index, map(Run._make, table.itertuples()))


def _table_of(runs: list[Run]) -> pd.DataFrame:
    return pd.DataFrame(runs, columns=Run._fields).astype(_RUN_TYPES)

"""Times tamis, polars, abloom and rbloom on a column, and on one key at a time.

    pip install ./crates/tamis-py polars pandas pyarrow duckdb abloom rbloom
    python bench/python/columns.py                         # polars and tamis on all cores
    POLARS_MAX_THREADS=1 python bench/python/columns.py    # both on one
    python bench/python/columns.py joins                   # only the joins; or only `scans`

Contenders take turns, and each one's best pass counts. Every answer is checked.
"""

import sys
import time
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

import tamis

MEMBER_COUNT = 1_000_000
ROW_COUNT = 10_000_000
SINGLE_COUNT = 200_000
JOIN_ROW_COUNT = 2_000_000
JOIN_MEMBER_COUNT = 200_000
FPR = 1 / 256
THREADS = pl.thread_pool_size()


def best_times(
    contenders: dict[str, Callable[[], Any]], passes: int
) -> dict[str, tuple[float, Any]]:
    """Return each contender's least time, in nanoseconds, and its result."""
    best: dict[str, tuple[float, Any]] = {}
    for _ in range(passes):
        for name, run in contenders.items():
            start = time.perf_counter_ns()
            result = run()
            elapsed = time.perf_counter_ns() - start
            if name not in best or elapsed < best[name][0]:
                best[name] = elapsed, result
    return best


def filters_of(members: list[Any]) -> dict[str, Any]:
    import abloom
    import rbloom

    peers = {
        "abloom": abloom.BloomFilter(len(members), FPR),
        "rbloom": rbloom.Bloom(len(members), FPR),
    }
    for peer in peers.values():
        peer.update(members)
    kinds = ("line", "bloom", "fuse")
    return {f"tamis {kind}": tamis.build(members, kind=kind, fpr=FPR) for kind in kinds} | peers


def scan_column(members: pl.Series, rows: pl.Series) -> None:
    filters, wanted = filters_of(members.to_list()), members.implode()
    exact = rows.is_in(wanted).to_numpy()

    # The peers have no batch query. This is their fastest way from a column to a mask.
    def one_by_one(peer: Any) -> Any:
        return np.fromiter(map(peer.__contains__, rows.to_list()), np.bool_, len(rows))

    def scan(members: tamis.Filter) -> Any:
        return members.contains_many(rows, threads=THREADS)

    table, member_table = rows.to_frame("key"), members.to_frame("key")
    masks = {
        "tamis line": lambda: scan(filters["tamis line"]),
        "tamis bloom": lambda: scan(filters["tamis bloom"]),
        "tamis line, with its build": lambda: scan(tamis.build(members, threads=THREADS)),
        "polars is_in": lambda: rows.is_in(wanted),
    }
    tables = {
        "tamis line, then filter": lambda: table.filter(scan(filters["tamis line"])),
        "polars semi join": lambda: table.join(member_table, on="key", how="semi"),
    }
    times = best_times(masks | tables, passes=5)
    if THREADS == 1:
        peers = {name: partial(one_by_one, filters[name]) for name in ("abloom", "rbloom")}
        times |= best_times(dict(peers), passes=3)

    print(f"\n{len(rows):,} rows of {rows.dtype} against {len(members):,} keys, {THREADS} threads")
    for name, (elapsed, result) in times.items():
        mask = np.asarray(rows.is_in(result["key"].implode()) if name in tables else result)
        assert mask[exact].all(), f"{name} denied a member"
        print(f"  {name:28}{elapsed / len(rows):7.1f} ns a row, rate {mask[~exact].mean():.2%}")


def count_passing(members: Container[object], keys: Sequence[object]) -> int:
    count = 0
    for key in keys:
        if key in members:
            count += 1
    return count


def ask_singly(members: list[Any], others: list[Any]) -> None:
    filters = filters_of(members)
    print(f"\n`key in f`, loop included, {len(members):,} keys of {type(members[0]).__name__}")
    present, absent = (
        best_times(
            {name: lambda f=f, keys=keys: count_passing(f, keys) for name, f in filters.items()},
            passes=15,
        )
        for keys in (members[:SINGLE_COUNT], others)
    )
    for name in filters:
        assert present[name][1] == SINGLE_COUNT, f"{name} denied a member"
        elapsed, passed = absent[name]
        print(
            f"  {name:28}{elapsed / len(others):7.1f} ns absent,"
            f"{present[name][0] / SINGLE_COUNT:6.1f} present, rate {passed / len(others):.2%}"
        )


def semi_joins(small: pl.DataFrame, large: pl.DataFrame) -> dict[str, Callable[[], int]]:
    """Each engine's count of the rows of `large` with a key in `small`. Filters are built anew."""
    on = small.columns
    small_pandas, large_pandas = small.to_pandas(), large.to_pandas()
    database = duckdb.connect(config={"threads": THREADS})
    database.from_arrow(small.to_arrow()).create("small")
    database.from_arrow(large.to_arrow()).create("large")
    members: list[tamis.Filter] = []

    def may_match(row: Any) -> Any:
        return pa.array(members[0].contains_many(row, threads=THREADS))

    row_type = duckdb.struct_type(dict(zip(on, database.table("small").types, strict=True)))
    database.create_function("may_match", may_match, [row_type], "BOOLEAN", type="arrow")

    def mask(keys: Any, rows: Any) -> Any:
        return tamis.build(keys, threads=THREADS).contains_many(rows[on], threads=THREADS)

    def in_duckdb(condition: str) -> int:
        rows = f"(FROM large WHERE {condition})"
        query = f"SELECT count(amount) FROM {rows} SEMI JOIN small USING ({', '.join(on)})"
        return int(database.sql(query).fetchall()[0][0])

    def in_duckdb_filtered() -> int:
        members[:] = [tamis.build(small, threads=THREADS)]
        return in_duckdb(f"may_match(struct_pack({', '.join(on)}))")

    # pandas has no semi join. The keys of `small` are distinct, so an inner one is the same.
    return {
        "polars": lambda: len(large.join(small, on, "semi")),
        "tamis, then polars": lambda: len(large.filter(mask(small, large)).join(small, on, "semi")),
        "pandas": lambda: len(large_pandas.merge(small_pandas)),
        "tamis, then pandas": lambda: len(
            large_pandas[mask(small_pandas, large_pandas)].merge(small_pandas)
        ),
        "DuckDB": lambda: in_duckdb("true"),
        "tamis inside DuckDB": in_duckdb_filtered,
    }


def joins() -> None:
    random = np.random.default_rng(1)
    shapes = {
        "integers": [pl.col("id")],
        "strings": [pl.col("id").cast(pl.String)],
        "two columns": [pl.col("id") % 1000, (pl.col("id") // 1000).cast(pl.String).alias("name")],
    }
    members = np.unique(random.integers(2**50, size=JOIN_MEMBER_COUNT))
    print(f"\nSemi joins of {JOIN_ROW_COUNT:,} rows with {len(members):,} keys, in ns a row")
    for share in (0.05, 0.5):
        rows = random.integers(2**50, size=JOIN_ROW_COUNT)
        is_match = random.random(len(rows)) < share
        rows[is_match] = random.choice(members, is_match.sum())
        for shape, keys in shapes.items():
            small = pl.DataFrame({"id": members}).select(keys)
            large = pl.DataFrame({"id": rows, "amount": rows % 100}).select(*keys, "amount")
            times = best_times(semi_joins(small, large), passes=2)
            assert len({count for _, count in times.values()}) == 1, "the joins disagree"
            print(f"  {shape}, {share:.0%} match")
            for name, (elapsed, _) in times.items():
                print(f"    {name:26}{elapsed / len(rows):7.1f}")


def scans() -> None:
    random = np.random.default_rng(1)
    members = random.integers(2**62, size=MEMBER_COUNT)
    rows = random.integers(2**62, size=ROW_COUNT)
    others = rows[:SINGLE_COUNT].tolist()
    rows[::10] = random.choice(members, ROW_COUNT // 10)

    scan_column(pl.Series(members), pl.Series(rows))
    scan_column(pl.Series(members).cast(pl.String), pl.Series(rows[:2_000_000]).cast(pl.String))
    ask_singly(members.tolist(), others)
    ask_singly([str(key) for key in members], [str(key) for key in others])


if __name__ == "__main__":
    parts = {"scans": scans, "joins": joins}
    for part in sys.argv[1:] or parts:
        parts[part]()

"""Times tamis, polars, abloom and rbloom on a column, and on one key at a time.

    pip install ./crates/tamis-py polars abloom rbloom
    python bench/python/columns.py                         # polars and tamis on all cores
    POLARS_MAX_THREADS=1 python bench/python/columns.py    # both on one

Contenders take turns, and each one's best pass counts. Every answer is checked.
"""

import time
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

import abloom
import numpy as np
import polars as pl
import rbloom

import tamis

MEMBER_COUNT = 1_000_000
ROW_COUNT = 10_000_000
SINGLE_COUNT = 200_000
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


def main() -> None:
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
    main()

"""Keys of several columns, UUIDs, decimals, dates and timestamps."""

import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import permutations
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tamis
from tamis._cluster import Job, tally

RARE = 1e-9
NOON = datetime(2024, 3, 1, 12)
ID = UUID("123e4567-e89b-12d3-a456-426614174000")


@pytest.mark.parametrize(
    ("members", "asked"),
    [
        (
            pl.DataFrame({"id": pl.Series([-7], dtype=pl.Int32), "name": ["ash"]}),
            pd.DataFrame({"user": [-7], "tree": ["ash"]}),
        ),
        (np.array([NOON], "M8[us]"), pl.Series([NOON], dtype=pl.Datetime("ns"))),
        (np.array([NOON], "M8[h]"), pa.array([NOON], pa.timestamp("s"))),
        (np.array(["2024-03"], "M8[M]"), pd.Series([NOON.date()], dtype="category")),
        (
            pa.array([Decimal("19.90")], pa.decimal128(9, 2)),
            pl.Series([Decimal("19.9")], dtype=pl.Decimal(20, 4)),
        ),
        (pa.array([Decimal(500)], pa.decimal128(3, -2)), np.array([500])),
        ([Decimal("1." + "1" * 60)], pa.array([Decimal("1." + "1" * 60)], pa.decimal256(76, 70))),
        (pa.array([ID.bytes], pa.uuid()), pl.Series([str(ID)])),
        ([ID], pa.array([ID.bytes], pa.binary(16))),
        ([ID], np.array([ID.bytes])),
        ([ID], np.array([str(ID)], "S40")),
        ([(1, "a")], pd.MultiIndex.from_tuples([(1, "a")])),
        ([(1, "a")], list(np.array([(1, "a")], "i2,U3"))),
        ([(1, "a")], list(pa.array([{"x": 1, "y": "a"}]))),
        ([(1, "a")], pa.table({"x": [1], "y": ["a"]}).to_reader()),
        ([2**100, -5], pl.Series([2**100, -5], dtype=pl.Int128)),
        ([7], pd.DataFrame({"id": [7]})),
    ],
)
def test_equal_values_are_one_key(members, asked):
    assert tamis.build(members, fpr=RARE).contains_many(asked).tolist() in ([True], [True, True])


@pytest.mark.parametrize("keys", ["decimal", "int128"])
def test_a_negative_number_is_not_its_twos_complement(keys):
    members = tamis.build([2**64 - 1], keys=keys, exclude=[-1], fpr=RARE)
    unsigned = pa.array([2**64 - 1], pa.uint64())
    for column in ([2**64 - 1], unsigned, unsigned.dictionary_encode()):
        assert members.contains_many(column).all()
    assert -1 not in members and not members.contains_many(np.array([-1])).any()


def test_a_nanosecond_counts():
    moments = pd.Series(pd.to_datetime([1, 2], unit="ns", utc=True))
    first = tamis.build(moments[:1], fpr=RARE)
    for column in (moments, list(moments), pl.Series(moments), moments.dt.tz_convert("Asia/Tokyo")):
        assert first.contains_many(column).tolist() == [True, False]


def test_parts_do_not_run_together():
    pairs = tamis.build([("ab", "c")], fpr=RARE)
    asked = [("ab", "c"), ("a", "bc"), ("c", "ab"), ("abc", "")]
    assert pairs.contains_many(asked).tolist() == [True, False, False, False]


KEYS = [7, ID, NOON.date(), NOON, NOON.replace(tzinfo=UTC), (7, 7), (7, "a"), (7, 7, 7)]


@pytest.mark.parametrize(("member", "other"), [*permutations(KEYS, 2), ("7", Decimal(7))])
def test_a_mismatch_of_types_is_an_error(member, other):
    members = tamis.build([member], capacity=9)
    column = pd.DataFrame([other if isinstance(other, tuple) else (other,)])
    calls = [members.contains_many, members.add_many]
    for call, keys in [(members.__contains__, other), *((call, column) for call in calls)]:
        with pytest.raises(TypeError, match="the filter holds"):
            call(keys)


def test_an_error_names_the_row_and_the_part():
    table = pa.table({"id": [1, 2], "day": ["2024-03-01", "1/3/2024"]})
    with pytest.raises(ValueError, match=r"(?s)not a date.*part 1.*row 1"):
        tamis.build(table, keys="int,date")


@pytest.mark.parametrize("key", [(1, (2, 3)), (), (1,) * 17, Decimal("Infinity")])
def test_what_cannot_be_a_key(key):
    with pytest.raises((TypeError, ValueError), match=r"parts|not a decimal"):
        tamis.build([key])


def test_what_lies_under_a_null_struct_is_not_read():
    fields = [pa.array([1, 2]), pa.array(["no date", "2024-03-01"])]
    column = pa.StructArray.from_arrays(fields, ["id", "day"], mask=pa.array([True, False]))
    for form in (column, pl.Series(column)):
        members = tamis.build(form, keys="int,date", fpr=RARE)
        assert members.key_count == 1 and (2, date(2024, 3, 1)) in members


def test_a_column_of_nulls_settles_nothing():
    seen = tamis.GrowingFilter()
    assert not seen.add_many(pl.DataFrame({"id": [1], "day": [None]})).any()
    assert seen.key_type is None
    assert seen.add_many([(1, NOON), (1, None), (1, NOON)]).tolist() == [True, False, False]
    assert seen.key_type == "int,timestamp"


def test_the_rules_of_text_apply_to_text_parts():
    members = tamis.build([(1, " Ash", "A.example.")], keys="int,text,domain", trim=True, fpr=RARE)
    assert members.contains_many(pa.table([[1], ["Ash "], ["a.example"]], ["a", "b", "c"])).all()


def test_a_polars_expression_gives_an_expression():
    frame = pl.LazyFrame({"id": [1, 2, None], "name": ["a", "b", "a"]})
    ids, pairs = tamis.build([2], fpr=RARE), tamis.build([(1, "a")], fpr=RARE)
    for engine in ("in-memory", "streaming"):
        kept = frame.filter(pairs.contains_many(pl.struct("id", "name"))).collect(engine=engine)
        assert kept["id"].to_list() == [1]
    assert frame.select(~ids.contains_many(pl.col("id"))).collect()["id"].to_list() == [
        *(True, False, True)
    ]


@pytest.mark.parametrize("form", [pa.table, pd.DataFrame, pl.DataFrame])
def test_a_long_table_is_read_in_place(form):
    ids = np.arange(300_000)
    members = tamis.build(form({"id": ids[::1000], "at": ids[::1000].astype("M8[ms]")}), fpr=RARE)
    table = form({"id": ids, "at": ids.astype("M8[ms]").astype("M8[us]")})
    tracemalloc.start()
    mask = members.contains_many(table)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.array_equal(mask, ids % 1000 == 0) and peak_bytes < 2 * len(ids)


def test_the_workers_of_a_cluster_settle_the_parts_and_the_zone():
    keys = [(n, NOON.replace(tzinfo=UTC)) for n in range(100)]
    job = Job.start({"keys": "int,timestamp"})
    merged = job.merge(0, [job.hash(part) for part in (keys[:50], [], keys[50:])])
    plan = job.plan([tally(merged)])
    assert plan.join(plan.build_pieces(0, [merged])).to_bytes() == tamis.build(keys).to_bytes()

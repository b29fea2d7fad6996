from datetime import UTC, date, datetime
from decimal import Decimal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import tamis
import tamis.dask

SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
WITHOUT_A_CLUSTER = {"scheduler": "threads", "dataframe.shuffle.method": "disk"}


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


# Dask warns that annotations are ignored, but the scheduler gets them: the failed tasks run again.
@pytest.mark.filterwarnings("ignore:Dask annotations")
@pytest.mark.parametrize("partitions", [2, 8])
def test_a_build_with_repeats_and_retries_is_that_of_one_machine(failed_steps, partitions):
    def partition(first):
        return pd.DataFrame({"id": np.arange(first, first + 1_000_000) % 2_200_000})

    frame = dd.from_map(partition, [0, 1_000_000, 2_000_000])
    with dask.annotate(retries=1):
        built = tamis.dask.build(frame, "id", partitions=partitions, fpr=1e-3, seed=7)
    assert failed_steps() == {"hash", "merge", "build_pieces"}
    assert built.to_bytes() == tamis.build(np.arange(2_200_000), fpr=1e-3, seed=7).to_bytes()


@pytest.mark.parametrize("settings", [{}, WITHOUT_A_CLUSTER])
@pytest.mark.parametrize(("inputs", "ranges"), [(1, None), (3, None), (1, 4), (3, 1)])
def test_texts_and_nulls(settings, inputs, ranges):
    frame = dd.from_pandas(pd.DataFrame({"name": ["Ash", None, "elm"]}), npartitions=inputs)
    with dask.config.set(settings):
        built = tamis.dask.build(frame, "name", partitions=ranges, ignore_case=True)
        assert tamis.dask.filter(frame, "name", built)["name"].compute().tolist() == ["Ash", "elm"]
    assert built.to_bytes() == tamis.build(["ash", "elm"], ignore_case=True).to_bytes()


def test_two_filters_on_a_column_of_large_integers_and_nulls():
    key = 2**60 + 1
    table = pd.DataFrame({"id": pd.array([key, None, key + 1], "Int64")})
    frame = dd.from_pandas(table, npartitions=3)
    assert tamis.dask.build(frame, "id").to_bytes() == tamis.build([key, key + 1]).to_bytes()
    kept = (tamis.dask.filter(frame, "id", tamis.build([k], fpr=1e-9)) for k in (key, key + 1))
    assert [part["id"].tolist() for part in dask.compute(*kept)] == [[key], [key + 1]]


@pytest.mark.parametrize("column", [["id", "city", "price", "day", "at"], "price", "at"])
def test_keys_are_found_in_other_widths_units_and_scales(column):
    at = datetime(2024, 3, 1, 12, 30, tzinfo=UTC)
    row = {"id": 7, "city": "Oslo", "price": Decimal("19.9"), "day": date(2024, 3, 1), "at": at}
    other = row | {"price": Decimal("19.91"), "at": at.replace(hour=13)}

    def frame_of(rows, integer, scale, timestamp):
        types = [integer, pa.string(), pa.decimal128(9, scale), pa.date32(), timestamp]
        table = pa.Table.from_pylist(rows, pa.schema(zip(row, types, strict=True)))
        return dd.from_pandas(table.to_pandas(types_mapper=pd.ArrowDtype), npartitions=2)

    narrow = frame_of([row, {"id": 7}], pa.int8(), 2, pa.timestamp("ms", "UTC"))
    built = tamis.dask.build(narrow, column, fpr=1e-9)
    key = tuple(row.values()) if isinstance(column, list) else row[column]
    assert built.to_bytes() == tamis.build([key], fpr=1e-9).to_bytes()
    wide = frame_of([other, row, {"id": 7}], pa.int64(), 4, pa.timestamp("ns", "Asia/Tokyo"))
    assert tamis.dask.filter(wide, column, built).compute().index.tolist() == [1]


def test_decimals_that_dask_has_made_strings_are_refused_or_found():
    ours, theirs = (dd.from_dict({"price": [Decimal(text)]}, 1) for text in ("1.50", "1.5"))
    with pytest.raises(TypeError, match='keys="decimal"'):
        tamis.dask.build(ours, "price")
    built = tamis.dask.build(ours, "price", keys="decimal")
    assert len(tamis.dask.filter(theirs, "price", built)) == 1


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("id", "count", {"merge": "max", "bands": [0, 10, 100]}),
        (["id", "list"], "list", {}),
        ("id", "list", {"merge": "join"}),
        ("id", "id", {}),
    ],
)
def test_values_are_those_of_one_machine(column, values, options):
    rows = np.arange(3000)
    lists = pd.Categorical.from_codes(rows % 3, ["ads", "spam", "é"])
    table = pd.DataFrame({"id": rows % 1000, "count": rows // 7, "list": lists}, index=rows // 2)
    frame = dd.from_pandas(table, npartitions=3)
    built = tamis.dask.build(frame, column, values=values, **options)
    expected = tamis.build(table[column], values=table[values], **options)
    assert built.to_bytes() == expected.to_bytes()


def test_an_empty_frame():
    frame = dd.from_pandas(pd.DataFrame({"id": [1, 2]}), npartitions=2)
    built = tamis.dask.build(frame[frame["id"] > 2], "id")
    assert built.to_bytes() == tamis.build([]).to_bytes()


def test_each_worker_loads_the_filter_once(evens):
    frame = dd.from_pandas(pd.DataFrame({"id": range(1000), "row": range(1000)}), npartitions=20)
    assert tamis.dask.filter(frame, "id", evens)["row"].compute().tolist() == [*range(0, 1000, 2)]
    loads = evens.loads_in_other_processes()
    assert 1 <= len(loads) == len(set(loads))


def test_a_column_that_is_missing_or_of_the_other_type_is_refused():
    frame = dd.from_pandas(pd.DataFrame({"id": [0]}))
    for column in ["name", ["id", "name"]]:
        with pytest.raises(KeyError, match="name"):
            tamis.dask.filter(frame, column, tamis.build(["0"]))
    with pytest.raises(TypeError, match="holds text keys"):
        tamis.dask.filter(frame, "id", tamis.build(["0"])).compute()


def test_the_example_of_the_manual(run_example):
    run_example("tamis.dask")

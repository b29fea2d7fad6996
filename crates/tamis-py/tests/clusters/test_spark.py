import socket
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyspark
import pytest
import traced
from pyspark.sql import SparkSession, functions

import tamis
import tamis.spark

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


# PySpark 3.5 comes without the server's side of Spark Connect.
HAS_CONNECT = not pyspark.__version__.startswith("3.")


@pytest.fixture(scope="module")
def connect_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def driver(tmp_path_factory, connect_port):
    """One JVM, which also serves Spark Connect."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            # Two threads, and room for a task to be tried again.
            "spark.master": "local[2,4]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            # These jobs end before the optimising compiler would repay its time.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        if HAS_CONNECT:
            settings |= {
                "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
                "spark.connect.grpc.binding.address": "127.0.0.1",
                "spark.connect.grpc.binding.port": str(connect_port),
            }
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def client(driver, connect_port):
    from pyspark.sql.connect.session import SparkSession as Client

    session = Client.builder.remote(f"sc://127.0.0.1:{connect_port}").create()
    yield session
    session.stop()


@pytest.fixture(params=["classic", "connect"] if HAS_CONNECT else ["classic"])
def spark(request, driver, monkeypatch):
    if request.param == "classic":
        return driver
    # What a client's builder sets, and `functions` goes by.
    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return request.getfixturevalue("client")


@pytest.mark.parametrize("partitions", [2, 8])
def test_a_build_with_repeats_and_retries_is_that_of_one_machine(spark, failed_steps, partitions):
    frame = spark.range(3_000_000, numPartitions=3).selectExpr("id % 2200000 as id")
    built = tamis.spark.build(frame, "id", partitions=partitions, fpr=1e-3, seed=7)
    assert failed_steps() == {"hash", "merge", "build_pieces"}
    assert built.to_bytes() == tamis.build(np.arange(2_200_000), fpr=1e-3, seed=7).to_bytes()


def test_texts_nulls_and_an_odd_column_name(spark):
    name = "a.b `c`"
    frame = spark.sql("values ('Ash'), (null), ('elm')").toDF(name)
    built = tamis.spark.build(frame, name, ignore_case=True)
    assert built.to_bytes() == tamis.build(["ash", "elm"], ignore_case=True).to_bytes()
    assert [row[0] for row in tamis.spark.filter(frame, name, built).collect()] == ["Ash", "elm"]


def test_a_null_leaves_large_integers_exact(spark):
    key = 2**60 + 1
    frame = spark.sql(f"values ({key}), (null), ({key + 1})").toDF("id").coalesce(1)
    assert tamis.spark.build(frame, "id").to_bytes() == tamis.build([key, key + 1]).to_bytes()
    assert tamis.spark.filter(frame, "id", tamis.build([key], fpr=1e-9)).collect() == [(key,)]


def test_filtering_keeps_the_other_columns_as_they_were(spark):
    others = "array(id, null), named_struct('at', timestamp'2024-03-01 12:30:00'), 1.50, x'ff'"
    frame = spark.sql(f"select id, {others} from range(0, 3, 1, 1)").toDF("id", *"aabb")
    kept = tamis.spark.filter(frame, "id", tamis.build([1], fpr=1e-9))
    assert kept.dtypes == frame.dtypes
    assert kept.collect() == frame.where("id = 1").collect()


def test_a_key_of_several_columns_is_found_in_other_widths_and_scales(spark):
    at = datetime(2024, 3, 1, 12, 30)
    key = (7, "Oslo", Decimal("19.9"), date(2024, 3, 1), at.replace(tzinfo=UTC), at)
    times = (
        "date'2024-03-01', timestamp'2024-03-01 13:30:00+01:00', timestamp_ntz'2024-03-01 12:30:00'"
    )
    names = ["id", "a.b", "price", "day", "instant", "clock"]
    narrow = spark.sql(f"values (7Y, 'Oslo', 19.90, {times}), (null, 'Oslo', 1, {times})")
    built = tamis.spark.build(narrow.toDF(*names), names, fpr=1e-9)
    assert built.to_bytes() == tamis.build([key], fpr=1e-9).to_bytes()

    rows = (f"({number}, 'Oslo', 19.9000, {times})" for number in ["7L", "8L", "null"])
    wide = spark.sql(f"values {', '.join(rows)}").toDF(*names)
    assert [row.id for row in tamis.spark.filter(wide, names, built).collect()] == [7]


def test_uuids_are_read_from_their_text(spark):
    key = UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
    frame = spark.sql(f"values ('{str(key).upper()}'), (null)").toDF("id")
    assert tamis.spark.build(frame, "id", keys="uuid").to_bytes() == tamis.build([key]).to_bytes()


def test_the_frame_is_read_once(spark, tmp_path):
    def counted(batches):
        for batch in batches:
            with (tmp_path / "rows").open("a") as log:
                log.write("." * batch.num_rows)
            yield batch

    frame = spark.range(100, numPartitions=1).mapInArrow(counted, "id long").repartition(2)
    assert tamis.spark.build(frame, "id").key_count == len((tmp_path / "rows").read_text()) == 100


def test_values_are_those_of_one_machine(spark):
    # One range, which on Spark Connect is too long for one cell.
    keys = np.arange(1_100_000)
    frame = spark.range(len(keys), numPartitions=2)
    built = tamis.spark.build(frame, "id", values=functions.col("id") % 1000, partitions=1)
    assert built.to_bytes() == tamis.build(keys, values=keys % 1000).to_bytes()

    rows = "('a', 1, 'ads'), ('b', 2, 'ads'), (null, 3, null), ('a', 1, 'spam')"
    frame = spark.sql(f"values {rows}").toDF("name", "id", "a.list")
    built = tamis.spark.build(frame, ["name", "id"], values="a.list", merge="join", partitions=4)
    assert built.to_bytes() == tamis.build({("a", 1): "ads,spam", ("b", 2): "ads"}).to_bytes()


def test_an_empty_frame(spark):
    assert tamis.spark.build(spark.range(0), "id").to_bytes() == tamis.build([]).to_bytes()


def test_each_worker_loads_a_broadcast_filter_once(driver, evens):
    driver.sparkContext.addPyFile(traced.__file__)
    kept = tamis.spark.filter(driver.range(1000, numPartitions=20), functions.col("id") + 1, evens)
    assert [row.id for row in kept.collect()] == list(range(1, 999, 2))
    loads = evens.loads_in_other_processes()
    assert 1 <= len(loads) == len(set(loads)) < 20


def test_a_column_of_the_other_type_is_refused(spark):
    with pytest.raises(Exception, match="TypeError: the filter holds text keys"):
        tamis.spark.filter(spark.range(1, numPartitions=1), "id", tamis.build(["0"])).count()


def test_the_example_of_the_manual(spark, run_example):
    run_example("tamis.spark", spark=spark)

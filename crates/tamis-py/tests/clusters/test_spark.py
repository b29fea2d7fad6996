import sys

import numpy as np
import pytest
import traced
from pyspark.sql import SparkSession, functions

import tamis
import tamis.spark

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            # Two threads, and room for a task to be tried again.
            "spark.master": "local[2,4]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session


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


def test_the_frame_is_read_once(spark):
    rows_read = spark.sparkContext.accumulator(0)

    def counted(batches):
        for batch in batches:
            rows_read.add(batch.num_rows)
            yield batch

    frame = spark.range(100, numPartitions=1).mapInArrow(counted, "id long").repartition(2)
    assert tamis.spark.build(frame, "id").key_count == rows_read.value == 100


def test_an_empty_frame(spark):
    assert tamis.spark.build(spark.range(0), "id").to_bytes() == tamis.build([]).to_bytes()


def test_each_worker_loads_the_filter_once(spark, evens):
    spark.sparkContext.addPyFile(traced.__file__)
    kept = tamis.spark.filter(spark.range(1000, numPartitions=20), functions.col("id") + 1, evens)
    assert [row.id for row in kept.collect()] == list(range(1, 999, 2))
    loads = evens.loads_in_other_processes()
    assert 1 <= len(loads) == len(set(loads)) < 20


def test_a_column_of_the_other_type_is_refused(spark):
    with pytest.raises(Exception, match="TypeError: the filter holds text keys"):
        tamis.spark.filter(spark.range(1, numPartitions=1), "id", tamis.build(["0"])).count()


def test_the_example_of_the_manual(spark, run_example):
    run_example("tamis.spark", spark=spark)

"""Times `tamis.spark.build` and Spark's own `stat.bloomFilter` on ten million longs.

    pip install "./crates/tamis-py[spark]"
    python bench/python/spark_build.py

Contenders take turns on two local threads, and each one's best pass counts.
"""

import os
import sys
import time
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, SparkSession

import tamis.spark

KEY_COUNT = 10_000_000
PROBE_COUNT = 1_000_000
FPR = 0.01
PASSES = 3
LIMITS = "spark.sql.optimizer.runtime.bloomFilter."


def sparks_own(frame: DataFrame, is_capped: bool) -> Any:
    """By default Spark caps the filter at 2^26 bits, whatever rate was asked for."""
    settings = frame.sparkSession.conf
    for limit in ("maxNumItems", "maxNumBits"):
        if is_capped:
            settings.unset(LIMITS + limit)
        else:
            settings.set(LIMITS + limit, str(2**31 - 1))
    # Only the JVM's API has it.
    return frame._jdf.stat().bloomFilter("id", KEY_COUNT, FPR)


def bits_and_share_passing(spark: SparkSession, built: Any, first: int) -> tuple[int, float]:
    """Return a filter's size, and the share that it passes of the longs from `first` on."""
    if isinstance(built, tamis.Filter):
        mask = built.contains_many(np.arange(first, first + PROBE_COUNT))
        return 8 * built.size_in_bytes, mask.mean()
    jvm: Any = spark._jvm
    stream = jvm.java.io.ByteArrayOutputStream()
    built.writeTo(stream)
    # A call from Python for each long would take minutes. This is the expression Spark's joins use.
    expressions = jvm.org.apache.spark.sql.catalyst.expressions
    probes = spark.range(first, first + PROBE_COUNT)._jdf
    might_contain = expressions.BloomFilterMightContain(
        expressions.Literal(
            stream.toByteArray(), jvm.org.apache.spark.sql.types.DataTypes.BinaryType
        ),
        probes.queryExecution().analyzed().output().head(),
    )
    condition = jvm.org.apache.spark.sql.classic.ExpressionUtils.column(might_contain)
    return built.bitSize(), probes.filter(condition).count() / PROBE_COUNT


def main() -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        frame = spark.range(KEY_COUNT, numPartitions=2)
        contenders = {
            "tamis.spark.build": lambda: tamis.spark.build(frame, "id", fpr=FPR),
            "stat.bloomFilter, limits raised": lambda: sparks_own(frame, is_capped=False),
            "stat.bloomFilter, as it comes": lambda: sparks_own(frame, is_capped=True),
        }
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        built = {}
        for _ in range(PASSES):
            for name, build in contenders.items():
                start = time.perf_counter()
                built[name] = build()
                seconds[name].append(time.perf_counter() - start)

        for name, times in seconds.items():
            bits, members_passing = bits_and_share_passing(spark, built[name], 0)
            assert members_passing == 1, f"{name} denied a member"
            _, rate = bits_and_share_passing(spark, built[name], KEY_COUNT)
            print(
                f"{name:33}{min(times):5.1f} s (first pass {times[0]:.1f}),"
                f"{bits / KEY_COUNT:6.2f} bits a key, rate {rate:.2%}"
            )


if __name__ == "__main__":
    main()

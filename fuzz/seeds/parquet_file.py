"""Writes small Parquet files of many types and encodings into a directory, as a first corpus."""

import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

INTEGERS = pa.array([1, None, 7, 7, -(2**40)])
STRINGS = pa.array(["Oslo", "Osaka", None, "", "Oslo"])
INSTANTS = pa.array([datetime(2024, 3, 1, 12, 30, tzinfo=UTC), None])

# A column, and its encoding if that is not a dictionary.
COLUMNS = [
    *((INTEGERS, name) for name in [None, "PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]),
    *((STRINGS, name) for name in [None, "PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]),
    *((pa.array([b"abc", b"abd"], pa.binary(3)), name) for name in [None, "DELTA_BYTE_ARRAY"]),
    (pa.array([[1, 2], [], None, [3, None]]), None),
    (pa.array([{"tags": ["a", "b"], "size": 1.5}, None]), "PLAIN"),
    (pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())), None),
    (pa.array([Decimal("19.90"), None]), "PLAIN"),
    (INSTANTS, None),
    (INSTANTS.cast(pa.date32()), "DELTA_BINARY_PACKED"),
]
LAYOUTS = [
    {"compression": "none", "use_deprecated_int96_timestamps": True},
    {"compression": "none", "data_page_version": "2.0", "bloom_filter_options": {"c": {"ndv": 4}}},
    {"compression": "snappy", "row_group_size": 3, "write_page_index": True},
]

directory = Path(sys.argv[1])
directory.mkdir(parents=True, exist_ok=True)
for number, (column, encoding) in enumerate(COLUMNS):
    for layout, options in enumerate(LAYOUTS):
        pq.write_table(
            pa.table({"c": column}),
            directory / f"{number}-{layout}.parquet",
            use_dictionary=encoding is None,
            column_encoding=encoding,
            store_schema=False,
            **options,
        )

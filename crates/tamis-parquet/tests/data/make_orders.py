"""Writes orders.parquet, the file that the examples in the documentation read."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

prices = ["19.90", "5.00", "120.00", "7.25", "19.90", "64.10"]
table = pa.table(
    {
        "id": [1, 2, 3, 4, 5, 6],
        "city": ["Lyon", "Oslo", "Kyoto", None, "Lima", "Oslo"],
        "price": pa.array(map(Decimal, prices), pa.decimal128(9, 2)),
        "day": [date(2024, 3, day) for day in range(1, 7)],
    }
)
pq.write_table(
    table,
    Path(__file__).with_name("orders.parquet"),
    row_group_size=2,
    store_schema=False,
    bloom_filter_options={"city": {"ndv": 2, "fpp": 0.01}},
)

"""The same random keys, through every source and in differing widths, units and scales."""

import csv
import json
import os
import random
import subprocess
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Context, Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tamis

PROGRAM = os.environ.get("TAMIS_BIN", Path(__file__).parents[3] / "target/debug/tamis")
RARE = 1e-9
ROWS = 120
EXACT = Context(prec=99)
ZONES = [UTC, timezone(timedelta(hours=5, minutes=30)), timezone(timedelta(hours=-8))]


def moment(rng):
    return datetime(1970, 1, 1) + timedelta(milliseconds=rng.randrange(-(2**42), 2**42))


VALUES = {
    "int": lambda rng: rng.randrange(-(2**23), 2**23),
    "text": lambda rng: "k" + "".join(rng.choices('abé樹,"\t ', k=rng.randrange(12, 20))) + "k",
    "uuid": lambda rng: UUID(int=rng.getrandbits(128)),
    "decimal": lambda rng: Decimal(rng.randrange(-(10**9) + 1, 10**9)).scaleb(-2),
    "date": lambda rng: date(1970, 1, 1) + timedelta(rng.randrange(-700_000, 2_900_000)),
    "timestamp": moment,
    "timestamptz": lambda rng: moment(rng).replace(tzinfo=UTC),
}
ARROW_TYPES = {
    "int": [pa.int32(), pa.int64()],
    "text": [pa.string(), pa.large_string(), pa.string_view()],
    "uuid": [pa.uuid()],
    "decimal": [
        *(pa.decimal32(9, 2), pa.decimal64(18, 4), pa.decimal128(12, 3)),
        *(pa.decimal128(38, 25), pa.decimal256(40, 2), pa.decimal256(76, 60)),
    ],
    "date": [pa.date32(), pa.date64()],
    "timestamp": [pa.timestamp(unit) for unit in ("ms", "us", "ns")],
    "timestamptz": [
        pa.timestamp(*it) for it in [("ms", "UTC"), ("us", "Asia/Tokyo"), ("ns", "America/Lima")]
    ],
}


def spelled(rng, value):
    match value:
        case UUID():
            return rng.choice([str(value), value.hex.upper(), f"{{{value}}}"])
        case Decimal():
            return rng.choice([f"{value}", f"{value:.6f}", f"{value:e}"])
        case datetime():
            value = value.astimezone(rng.choice(ZONES)) if value.tzinfo else value
            return value.isoformat(rng.choice("T "), rng.choice(["auto", "milliseconds"]))
    return None if value is None else str(value)


def as_object(rng, value):
    match value:
        case int():
            return rng.choice([int, float, np.int32, np.float32, pa.scalar])(value)
        case str():
            return rng.choice([value, value.encode()])
        case UUID():
            return rng.choice([value, value.bytes, str(value), pa.scalar(value.bytes, pa.uuid())])
        case Decimal():
            finer = value.quantize(Decimal(1).scaleb(-rng.randrange(2, 70)), context=EXACT)
            return rng.choice([finer, value.normalize(), pa.scalar(value)])
        case datetime(tzinfo=None):
            forms = [value, pd.Timestamp(value).as_unit("ns"), np.datetime64(value, "ms")]
            return rng.choice([*forms, pa.scalar(value)])
        case datetime():
            value = value.astimezone(rng.choice(ZONES))
            return rng.choice([value, pd.Timestamp(value), pa.scalar(value)])
        case date():
            return rng.choice([value, np.datetime64(value), pa.scalar(value)])
    return rng.choice([None, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")])


def arrow_column(rng, key_type, values, is_usable=lambda _: True):
    if key_type == "uuid":
        values = [value and value.bytes for value in values]
    array = pa.array(values, rng.choice([it for it in ARROW_TYPES[key_type] if is_usable(it)]))
    cut = rng.randrange(len(values))
    return pa.chunked_array([array[:cut], array[:0], array[cut:]])


def arrow_table(rng, types, rows, is_usable=lambda _: True):
    columns = zip(types, zip(*rows, strict=True), strict=True)
    return pa.table({f"c{n}": arrow_column(rng, *it, is_usable) for n, it in enumerate(columns)})


def objects(rng, types, rows):
    keys = [tuple(as_object(rng, value) for value in row) for row in rows]
    return keys if len(types) > 1 else [key for (key,) in keys]


def arrow_struct(rng, types, rows):
    return arrow_table(rng, types, [rows[0], *rows]).to_struct_array().combine_chunks()[1:]


def polars_frame(rng, types, rows):
    """polars has no UUIDs, so it holds their bytes. It would turn a date64 into a timestamp."""
    table = arrow_table(
        rng, types, rows, lambda it: it != pa.date64() and not pa.types.is_decimal256(it)
    )
    plain = [it.cast(pa.binary(16)) if it.type == pa.uuid() else it for it in table.columns]
    return pl.DataFrame(pa.table(plain, table.column_names))


def pandas_frame(rng, types, rows, **options):
    table = arrow_table(rng, types, rows, lambda it: it != pa.string_view())
    return table.to_pandas(**options)


def numpy_records(rng, types, rows):
    def field(key_type, values):
        if key_type in ("date", "timestamp"):
            unit = "D" if key_type == "date" else rng.choice(["ms", "us", "ns", "500us"])
            return np.array(values, f"{rng.choice('<>')}M8[{unit}]")
        if key_type == "int":
            return np.array(values, rng.choice(["f4", "f8"]))
        return np.array(values, object)

    return np.rec.fromarrays(list(map(field, types, zip(*rows, strict=True))))


IN_MEMORY = [
    objects,
    arrow_table,
    arrow_struct,
    polars_frame,
    lambda *given: polars_frame(*given).to_struct(),
    pandas_frame,
    lambda *given: pandas_frame(*given, types_mapper=pd.ArrowDtype),
    numpy_records,
]


def write_csv(rng, types, rows, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=rng.choice(",;\t"))
        writer.writerow(["other", *(f"c{n}" for n in reversed(range(len(types))))])
        writer.writerows([0, *(spelled(rng, it) for it in reversed(row))] for row in rows)


def write_json(rng, _, rows, path):
    def field(n, value):
        is_number = isinstance(value, int | Decimal)
        return f'"c{n}": {spelled(rng, value) if is_number else json.dumps(spelled(rng, value))}'

    lines = (", ".join(field(*it) for it in enumerate(row)) for row in rows)
    path.write_text("".join(f"{{{line}}}\n" for line in lines))


def write_parquet(rng, types, rows, path):
    pq.write_table(
        arrow_table(rng, types, rows, lambda it: it != pa.string_view()),
        path,
        row_group_size=rng.randrange(30, 100),
        data_page_size=100,
        write_batch_size=7,
        use_dictionary=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
        use_deprecated_int96_timestamps="timestamp" not in types and rng.random() < 0.5,
    )


def run(*arguments, stdin=None):
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("keys", [*VALUES, "int,text", "date,uuid,decimal", ",".join(VALUES)])
def test_every_source_finds_the_keys_of_every_other(keys, seed, tmp_path):
    rng, types = random.Random(f"{keys} {seed}"), keys.split(",")
    distinct = dict.fromkeys(tuple(VALUES[it](rng) for it in types) for _ in range(2 * ROWS))
    members, strangers = list(distinct)[:ROWS], list(distinct)[ROWS:]
    nulls = [(*row[:n], None, *row[n + 1 :]) for n, row in enumerate(members[: len(types)])]
    given, asked = nulls + members, members + nulls + strangers
    expected = [True] * ROWS + [False] * (len(asked) - ROWS)
    option, source, stored = (
        keys.replace("timestamptz", "timestamp"),
        tmp_path / "in",
        tmp_path / "f",
    )
    columns = [f"--column=c{n}" for n in range(len(types))]

    # All sources make the very same file, so to ask one filter is to ask that of each.
    built = tamis.build(members, fpr=RARE)
    assert (built.key_type, built.key_count) == (keys, ROWS)
    for form in IN_MEMORY:
        again = tamis.build(form(rng, types, given), keys=option, fpr=RARE)
        assert again.to_bytes() == built.to_bytes(), form
        assert built.contains_many(form(rng, types, asked)).tolist() == expected, form
    assert [key in built for key in objects(rng, types, asked)] == expected
    assert tamis.build(arrow_table(rng, types, given), fpr=RARE).to_bytes() == built.to_bytes()

    for write in (write_csv, write_json, write_parquet):
        write(rng, types, given, source)
        typed = [] if write is write_parquet else ["--keys", option]
        run("build", source, *columns, *typed, "--fpr", RARE, "-o", stored)
        assert stored.read_bytes() == built.to_bytes(), write
        write(rng, types, asked, source)
        assert int(run("check", "-c", stored, source, *columns)) == ROWS, write

    # What is printed for a Parquet file reads back, unless a text has the tab that separates parts.
    if "text" not in types:
        printed = run("check", stored, source, *columns)
        assert run("check", stored, stdin=printed) == printed and printed.count(b"\n") == ROWS


@pytest.mark.parametrize("days", [89_999_999, -89_999_999, 95_000_000, 2**31 - 1])
def test_a_far_date_in_parquet_is_printed_or_refused(days, tmp_path):
    dates = pa.array([0, days], pa.int32()).cast(pa.date32())
    source, stored = tmp_path / "in", tmp_path / "f"
    pq.write_table(pa.table({"day": dates}), source)
    tamis.build(dates, fpr=RARE).save(stored)
    command = [PROGRAM, "check", stored, source, "--column", "day"]
    checked = subprocess.run(command, capture_output=True, check=False)
    if days == 2**31 - 1:
        assert checked.returncode == 2 and b"infinity" in checked.stderr
    else:
        assert run("check", "-c", stored, stdin=checked.stdout) == b"2\n"

"""Every type, between tamis, pyarrow and DuckDB."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from parquet_tools import add, filter_bytes, probe, tamis, write


@dataclass
class Case:
    type: pa.DataType
    values: list
    absent: object
    options: dict = field(default_factory=dict)
    # What DuckDB does with a filter on this type: "excludes", "ignores" or "errs".
    duckdb: str = "excludes"

    @property
    def misread_by(self):
        if pa.types.is_binary(self.type) or pa.types.is_fixed_size_binary(self.type):
            return "DuckDB 1.5.6"
        return "DuckDB 2.0.1" if self.duckdb == "errs" else None

    @property
    def force(self):
        return ["--force"] if self.misread_by else []

    def array(self, values):
        values = [value.bytes if isinstance(value, UUID) else value for value in values]
        return pa.array(values, self.type)


def text(value):
    return value.hex() if isinstance(value, bytes) else str(value)


def integers(bits, signed):
    low = -(2 ** (bits - 1)) if signed else 0
    kind = pa.type_for_alias(f"{'' if signed else 'u'}int{bits}")
    return Case(kind, [low, low + 2**bits - 1, -1 if signed else 2 ** (bits - 1), 42], 43)


def decimals(precision, as_integer=False):
    kind = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, 2)
    largest = "9" * (precision - 2) + ".99"
    values = [Decimal(value) for value in [largest, f"-{largest}", "0.00", "-0.01", "1.28"]]
    options = {"store_decimal_as_integer": as_integer}
    in_duckdb = "excludes" if as_integer else "ignores" if precision <= 38 else "errs"
    return Case(kind, values, Decimal("1.29"), options, in_duckdb)


def timestamps(unit, zone=None, **extra):
    tzinfo = UTC if zone else None
    micros = {"s": 0, "ms": 123_000}.get(unit, 123_456)
    values = [datetime(year, 12, 31, 23, 59, 59, micros, tzinfo) for year in (1700, 1969, 2024)]
    return Case(pa.timestamp(unit, zone), values, datetime(2025, 1, 1, tzinfo=tzinfo), **extra)


INFINITY = float("inf")
STRINGS = ["", "a", "A", "a ", "żółw", "-x", "two\nlines", "long" * 100]
UUIDS = [UUID(int=0), UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6"), UUID(int=2**128 - 1)]
CASES = {
    **{f"int{bits}": integers(bits, True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": integers(bits, False) for bits in (8, 16, 32, 64)},
    "float16": Case(pa.float16(), [0.0, 0.1, -1.5, 65504.0, INFINITY], 2.0, duckdb="errs"),
    "float32": Case(pa.float32(), [0.0, 0.1, -1.5, 1e-45, 3.4e38, -INFINITY], 2.0),
    "float64": Case(pa.float64(), [0.0, 0.1, -1.5, 5e-324, 1.7e308, INFINITY], 2.0),
    "string": Case(pa.string(), STRINGS, "b"),
    "large string": Case(pa.large_string(), STRINGS, "b"),
    "dictionary": Case(pa.dictionary(pa.int32(), pa.string()), STRINGS, "b"),
    "binary": Case(pa.binary(), [b"", b"\0", b"\xff\xfe", b"text"], b"\1"),
    "fixed binary": Case(pa.binary(3), [b"\0\0\0", b"\xc0\xff\xee", b"abc"], b"abd"),
    "uuid": Case(pa.uuid(), UUIDS, UUID(int=1)),
    **{f"decimal{digits}": decimals(digits) for digits in (3, 9, 18, 38, 76)},
    **{f"decimal{digits} as integer": decimals(digits, True) for digits in (9, 18)},
    "date": Case(pa.date32(), [date.min, date(1969, 12, 31), date.max], date(2024, 2, 29)),
    "time ms": Case(pa.time32("ms"), [time.min, time(23, 59, 59, 999_000)], time(12)),
    "time us": Case(pa.time64("us"), [time.min, time.max], time(12)),
    "time ns": Case(pa.time64("ns"), [time.min, time.max], time(12)),
    **{f"timestamp {unit}": timestamps(unit) for unit in ("s", "ms", "us", "ns")},
    **{f"instant {unit}": timestamps(unit, "Asia/Tokyo") for unit in ("ms", "us", "ns")},
    "int96": timestamps(
        "us", "UTC", options={"use_deprecated_int96_timestamps": True}, duckdb="ignores"
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def one_value_a_group(path, case, filters=None):
    rows = [row for value in case.values for row in (value, None)]
    return write(path, case.array(rows), filters, row_group_size=2, **case.options)


def test_probe_finds_each_value_in_the_filters_of_pyarrow(case, tmp_path):
    path = one_value_a_group(tmp_path / "theirs", case, filters=(10, 1e-6))
    for row_group, value in enumerate(case.values):
        assert probe(path, [text(value)]) == [row_group]
    assert probe(path, [text(case.absent)]) == []


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_our_bits_equal_those_of_pyarrow(case, use_dictionary, tmp_path):
    other_zero = [-0.0] * pa.types.is_floating(case.type)
    array = case.array([*case.values, *other_zero, None] * 2)
    options = {**case.options, "use_dictionary": use_dictionary}
    theirs = write(tmp_path / "theirs", array, filters=(1, 0.1), **options)
    plain = write(tmp_path / "plain", array, **options)
    ours = add(plain, tmp_path / "ours", fpr=0.1, options=case.force)
    assert filter_bytes(ours) == filter_bytes(theirs)


@pytest.mark.parametrize("count", [100, 3000, 50_000])
def test_our_bits_equal_those_of_pyarrow_over_many_blocks(count, tmp_path):
    array = pa.array(f"key{key}" for key in range(count))
    theirs = write(tmp_path / "theirs", array, filters=(count, 0.005))
    ours = add(write(tmp_path / "plain", array), tmp_path / "ours", fpr=0.005)
    assert filter_bytes(ours) == filter_bytes(theirs)


def test_pyarrow_reads_an_equal_table_after_add(case, tmp_path):
    plain = one_value_a_group(tmp_path / "plain", case)
    ours = add(plain, tmp_path / "ours", options=case.force)
    assert pq.read_table(ours).equals(pq.read_table(plain), check_metadata=True)


def test_add_refuses_the_types_that_duckdb_gets_wrong(case, tmp_path):
    path = one_value_a_group(tmp_path / "table", case)
    before = path.read_bytes()
    done = tamis("add", path, "--column", "c", "-o", path)
    if case.misread_by:
        assert done.returncode == 2 and path.read_bytes() == before
        assert case.misread_by in done.stderr and "--force" in done.stderr
    else:
        assert done.returncode == 0


@pytest.fixture(scope="module")
def database():
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=offline) as connection:
        yield connection


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name].duckdb != "errs"])
def test_duckdb_excludes_only_absent_values_after_add(name, database, tmp_path):
    case = CASES[name]
    ours = add(one_value_a_group(tmp_path / "plain", case), tmp_path / "ours", options=case.force)

    def kept(value):
        query = "select row_group_id, bloom_filter_excludes from parquet_bloom_probe(?, 'c', ?)"
        value = value if isinstance(value, bytes) else str(value)
        verdicts = database.execute(query, [str(ours), value]).fetchall()
        return [row_group for row_group, excluded in verdicts if not excluded]

    for row_group, value in enumerate(case.values):
        assert row_group in kept(value)
    if case.duckdb == "excludes":
        assert kept(case.absent) == []


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name].duckdb == "excludes"])
def test_probe_finds_each_value_in_the_filters_of_duckdb(name, database, tmp_path):
    case, path = CASES[name], tmp_path / "theirs"
    database.register("source", pa.table({"c": case.array(case.values * 100)}))
    database.execute(
        "copy source to ? (format parquet, bloom_filter_false_positive_ratio 1e-6)", [str(path)]
    )
    for value in case.values:
        assert probe(path, [text(value)]) == [0]
    assert probe(path, [text(case.absent)]) == []

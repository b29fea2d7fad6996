"""Every form of column gives the answers that its keys give one by one."""

import array
import gc
import io
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tamis

RARE = 1e-9
# Longer than a block of rows, and no multiple of 8.
INTS = [(row * 37) % 101 for row in range(33_003)]
TEXTS = [f"{'żółw 🐢 ' * (key % 4)}{key}" for key in INTS]
BYTES = [text.encode() for text in TEXTS]


def with_nulls(keys):
    return [None if row % 7 == 0 else key for row, key in enumerate(keys)]


def masked(keys):
    filler = next(key for key in keys if key is not None)
    values = [filler if key is None else key for key in keys]
    return np.ma.array(values, mask=[key is None for key in keys])


def unaligned(keys):
    return np.frombuffer(b"\0" + np.array(keys, np.int64).tobytes(), np.int64, offset=1)


def sliced(keys):
    return pa.array(keys[:3] + keys + keys[:3])[3:-3]


def chunked(keys):
    whole = pa.array(keys)
    return pa.chunked_array([whole[:5], whole[5:5], whole[5:9001], whole[9001:]])


def dictionary_with_a_null_value(keys):
    return pa.array(keys).dictionary_encode(null_encoding="encode")


def numpy_of(dtype):
    return lambda keys: np.array(keys, dtype)


def arrow_of(name):
    return lambda keys: pa.array(keys, name)


def pandas_of(dtype):
    return lambda keys: pd.Series(keys, dtype=dtype)


def polars_of(dtype):
    return lambda keys: pl.Series(keys, dtype=dtype)


ANY_KEYS = {
    "list": list,
    "tuple": tuple,
    "generator": lambda keys: (key for key in keys),
    "numpy object": numpy_of(object),
    "numpy masked": masked,
    "arrow": pa.array,
    "arrow scalars": lambda keys: list(pa.array(keys)),
    "arrow sliced": sliced,
    "arrow chunked": chunked,
    "arrow dictionary": lambda keys: sliced(keys).dictionary_encode(),
    "arrow dictionary sliced": lambda keys: pa.array(keys[:3] + keys).dictionary_encode()[3:],
    "arrow dictionary with a null": dictionary_with_a_null_value,
    "pandas": pd.Series,
    "pandas object": pandas_of(object),
    "pandas category": pandas_of("category"),
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "polars": pl.Series,
    "polars sliced": lambda keys: pl.Series(keys[:3] + keys)[3:],
    "polars object": polars_of(pl.Object),
}
WIDTHS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NULLABLE_INTS = {
    **{f"arrow {name}": arrow_of(name) for name in [*WIDTHS, "float32", "float64"]},
    **{f"pandas {name}": pandas_of(name) for name in ("Int64", "UInt8", "int32[pyarrow]")},
    "pandas sparse": pandas_of("Sparse[float64]"),
    "numpy float16": numpy_of(np.float16),
    "polars Int128": polars_of(pl.Int128),
}
PLAIN_INTS = {
    **{f"numpy {name}": numpy_of(name) for name in [*WIDTHS, ">i8", ">u2", ">f4"]},
    "numpy strided": lambda keys: np.repeat(keys, 2)[::2],
    "numpy reversed": lambda keys: np.array(keys[::-1])[::-1],
    "numpy unaligned": unaligned,
    "array": lambda keys: array.array("i", keys),
}
NULLABLE_TEXTS = {
    **{f"arrow {name}": arrow_of(name) for name in ("large_string", pa.string_view())},
    **{f"pandas {name}": pandas_of(name) for name in ("string[python]", "string[pyarrow]")},
    "polars categorical": polars_of(pl.Categorical),
    "polars enum": polars_of(pl.Enum(sorted(set(TEXTS)))),
    "numpy StringDType": numpy_of(np.dtypes.StringDType(na_object=None)),
}
CASES = [
    pytest.param(form, keys, id=f"{name}, {label}")
    for forms, label, keys in [
        (ANY_KEYS | NULLABLE_INTS, "ints and nulls", with_nulls(INTS)),
        (ANY_KEYS | NULLABLE_TEXTS, "texts and nulls", with_nulls(TEXTS)),
        (ANY_KEYS, "bytes and nulls", with_nulls(BYTES)),
        (PLAIN_INTS | {"arrow": pa.array, "pandas": pd.Series, "polars": pl.Series}, "ints", INTS),
        ({"numpy U": np.array, "numpy big-endian U": numpy_of(">U40")}, "texts", TEXTS),
        ({"numpy S": np.array, "arrow large": arrow_of("large_binary")}, "bytes", BYTES),
    ]
    for name, form in forms.items()
]


@pytest.mark.parametrize(("form", "keys"), CASES)
def test_a_column_acts_as_its_keys(form, keys):
    members = set(keys[:40]) - {None}
    mask = tamis.build(members, fpr=RARE).contains_many(form(keys))
    assert mask.dtype == np.bool_
    assert mask.tolist() == [key in members for key in keys]

    assert tamis.build(form(keys)).to_bytes() == tamis.build(set(keys) - {None}).to_bytes()

    first_rows = {key: row for row, key in reversed(list(enumerate(keys))) if key is not None}
    is_new = tamis.GrowingFilter(RARE).add_many(form(keys))
    assert np.flatnonzero(is_new).tolist() == sorted(first_rows.values())


@pytest.mark.parametrize("length", [2**15 - 1, 2**15, 2**15 + 1, 2**16])
def test_lengths_around_a_block(length):
    evens = tamis.build(np.arange(0, length, 2), fpr=RARE)
    for column in (range(length), np.arange(length)):
        assert np.array_equal(evens.contains_many(column), np.arange(length) % 2 == 0)


@pytest.mark.parametrize(
    "column",
    [
        *([], np.array([]), np.array([], "U1"), pa.array([], "string"), pl.Series([], dtype=str)),
        *(pa.chunked_array([], "int8"), pa.nulls(3), pl.Series([None] * 3), np.full(3, np.nan)),
        *(pa.array([None] * 3, "int64"), pa.array([None] * 3, "string").dictionary_encode()),
    ],
)
def test_a_column_without_keys_suits_any_filter(column):
    assert tamis.build(column).to_bytes() == tamis.build([]).to_bytes()
    for members in ([0], [""]):
        assert tamis.build(members).contains_many(column).tolist() == [False] * len(column)


def test_narrow_integers_keep_their_sign():
    members = tamis.build([-1], fpr=RARE)
    assert members.contains_many(np.array([-1], np.int8))[0]
    assert not members.contains_many(np.array([255], np.uint8))[0]


def test_digests_keep_their_trailing_zeros():
    digests = [b"\xc0\xff\x00", b"\x00\x00\x00"]
    members = tamis.build([digest.hex() for digest in digests], keys="hex", fpr=RARE)
    padded = np.array(digests)
    for column in (padded.view("V3"), list(padded.view("V3")), pa.array(digests, pa.binary(3))):
        assert members.contains_many(column).all()
    assert members.contains_many(np.array(["C0FF00"])).all()
    with pytest.raises(TypeError, match="trailing zero"):
        members.contains_many(padded)
    with pytest.raises(ValueError, match="as digests need"):
        tamis.build(padded)
    assert b"\xc0\xff" in tamis.build(padded.astype(object))


@pytest.mark.parametrize("opener", [io.StringIO, io.BytesIO, tempfile.NamedTemporaryFile])
def test_a_file_is_no_column(opener):
    for call in (tamis.build, tamis.build(["ash"]).contains_many, tamis.GrowingFilter().add_many):
        with opener() as file, pytest.raises(TypeError, match="line break"):
            call(file)


@pytest.mark.parametrize("last", [0.5, 2**53 + 1])
def test_a_float_column_that_may_have_changed_its_keys_is_refused(last):
    column = pd.Series([*range(40_000), None, last])
    with pytest.raises(ValueError, match="row 40001"):
        tamis.build(column)


@pytest.mark.parametrize("form", [list, np.array, pa.array, chunked, pd.Series, pl.Series])
def test_a_column_of_the_other_type_is_refused(form):
    with pytest.raises(TypeError, match="holds int keys"):
        tamis.build(INTS).contains_many(form(TEXTS))
    with pytest.raises(TypeError, match="holds text keys"):
        tamis.build(TEXTS).contains_many(form(INTS))


DAYS = pd.date_range("2000-01-01", periods=2)
NOT_KEYS = {
    "str": ("ash", "put it in a list"),
    "bytes": (b"ash", "put it in a list"),
    "int": (5, "not iterable"),
    "numpy scalar": (np.array(5), "0 dimensions"),
    "numpy matrix": (np.eye(2, dtype=int), "2 dimensions"),
    "numpy bool": (np.array([True]), "bool"),
    "numpy complex": (np.array([1j]), "complex"),
    "numpy timedelta": (np.array([1], "m8[s]"), "timedelta"),
    "arrow bool": (pa.array([True]), "Boolean"),
    "arrow list": (pa.array([[1]]), "List"),
    "arrow table of bools": (pa.table({"id": [1], "flag": [True]}), "Boolean"),
    "arrow nested struct": (pa.table({"id": [1], "at": [{"x": 1}]}), "cannot have parts"),
    "arrow table without columns": (pa.table({}), "without columns"),
    "pandas frame without columns": (pd.DataFrame(), "without columns"),
    "pandas period": (pd.Series(DAYS.to_period()), "period"),
    "pandas categorical period": (pd.Series(DAYS.to_period(), dtype="category"), "period"),
}


@pytest.mark.parametrize(("column", "message"), NOT_KEYS.values(), ids=NOT_KEYS)
def test_what_is_no_column_of_keys_is_refused(column, message):
    for call in (tamis.build, tamis.build([1]).contains_many, tamis.GrowingFilter().add_many):
        with pytest.raises(TypeError, match=message):
            call(column)


def test_an_error_of_the_iterable_comes_through():
    with pytest.raises(ZeroDivisionError):
        tamis.build(1 // key for key in (1, 0))


def test_a_mask_selects_rows_and_can_be_written():
    members = tamis.build([2], fpr=RARE)
    table = {"id": [1, 2, None]}
    in_pandas, in_polars = pd.DataFrame(table), pl.DataFrame(table)
    assert in_pandas[members.contains_many(in_pandas["id"])]["id"].tolist() == [2]
    assert in_polars.filter(members.contains_many(in_polars["id"]))["id"].to_list() == [2]
    mask = members.contains_many([1, 2])
    mask[0] = True
    assert mask.all()


@pytest.mark.parametrize("form", [np.asarray, pa.array, pd.Series, pl.Series])
def test_a_column_is_not_copied(form):
    members, column = tamis.build([1]), form(np.arange(1_000_000))
    arrow_bytes = pa.default_memory_pool().total_bytes_allocated()
    tracemalloc.start()
    members.contains_many(column)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 100_000
    assert pa.default_memory_pool().total_bytes_allocated() - arrow_bytes < 100_000


def test_arrow_memory_is_given_back():
    # Or the garbage of earlier tests could be freed between the two counts.
    gc.collect()
    before = pa.total_allocated_bytes()
    for form in (pa.array, chunked):
        tamis.build(form(TEXTS))
        with pytest.raises(TypeError):
            tamis.build([1]).contains_many(form(TEXTS))
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize(
    ("form", "export"), [(pa.array, "__arrow_c_array__"), (chunked, "__arrow_c_stream__")]
)
def test_capsules_that_another_consumer_has_emptied_are_refused(form, export):
    capsules = getattr(form(INTS), export)()
    column = type("Exporter", (), {export: lambda self, requested_schema=None: capsules})()
    assert len((pa.array if form is pa.array else pa.chunked_array)(column)) == len(INTS)
    with pytest.raises(ValueError, match="read already"):
        tamis.build(column)


def test_an_arrow_array_is_taken_only_once():
    capsules = pa.array(INTS).__arrow_c_array__()
    column = type("Exporter", (), {"__arrow_c_array__": lambda self: capsules})()
    assert INTS[0] in tamis.build(column)
    with pytest.raises(ValueError, match="read already"):
        tamis.build(column)


def test_pandas_works_without_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import tamis
assert "pandas" not in sys.modules
import pandas as pd
for keys, dtype in [([2**60 + 1, None], "Int64"), (["a", None], "string"), ([1, None], "category")]:
    mask = tamis.build(keys).contains_many(pd.Series(keys, dtype=dtype))
    assert mask.tolist() == [True, False]
"""
    subprocess.run([sys.executable, "-c", script], check=True)

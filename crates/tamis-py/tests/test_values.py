"""A value for each key."""

import json
import pickle
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tamis

GOLDEN = Path(__file__).parents[2] / "tamis/tests/golden/values"
# More than one block of rows.
KEYS = list(range(40_000))
INTS = [key * 7 % 100 for key in KEYS]
TEXTS = [["", "ads", "é, and longer than a view's inline part"][key % 3] for key in KEYS]


def in_chunks(items):
    array = pa.array(items)
    return pa.chunked_array([array[:0], array[:5], array[5:33_000], array[:0], array[33_000:]])


ANY_COLUMN = {
    "tuple": tuple,
    "iterator": iter,
    "numpy": np.array,
    "numpy objects": lambda items: np.array(items, object),
    "numpy strided": lambda items: np.repeat(items, 2)[::2],
    "numpy scalars": lambda items: list(np.array(items)),
    "pandas": pd.Series,
    "pandas nullable": pd.array,
    "pandas categorical": lambda items: pd.Series(items, dtype="category"),
    "pandas table": lambda items: pd.DataFrame({"a": items}),
    "arrow": pa.array,
    "arrow chunks": in_chunks,
    "arrow dictionary": lambda items: pa.array(items).dictionary_encode(),
    "polars": pl.Series,
}
INT_COLUMNS = ANY_COLUMN | {
    "uint8": lambda items: np.array(items, np.uint8),
    "big-endian": lambda items: np.array(items, ">i4"),
    "floats": lambda items: np.array(items, np.float32),
    "polars Int128": lambda items: pl.Series(items, dtype=pl.Int128),
}
TEXT_COLUMNS = ANY_COLUMN | {
    "string view": lambda items: pa.array(items, pa.string_view()),
    "StringDType": lambda items: np.array(items, "T"),
    "polars categorical": lambda items: pl.Series(items, dtype=pl.Categorical),
    "polars enum": lambda items: pl.Series(items, dtype=pl.Enum(["unused", *set(items)])),
}


@pytest.fixture(scope="module")
def counts():
    return tamis.build(KEYS, values=INTS, fpr=1e-9)


@pytest.fixture(scope="module")
def lists():
    return tamis.build(KEYS, values=TEXTS, fpr=1e-9)


def test_a_member_gets_its_value_and_another_key_none(counts, lists):
    for built, values in [(counts, INTS), (lists, TEXTS)]:
        assert built.has_values and 5 in built and -1 not in built
        assert [built.get(key) for key in [*KEYS, -1, None]] == [*values, None, None]
        assert built.get(np.int8(5)) == built.get(5.0) == values[5]
    assert (counts.labels, lists.labels) == ((), tuple(sorted(set(TEXTS))))
    assert "int keys with int values" in repr(counts) and "with text values" in repr(lists)


def test_an_absent_key_gets_a_valid_value_exactly_when_it_passes():
    built = tamis.build(KEYS, values=[[3, 70, 2**32 - 1][key % 3] for key in KEYS], fpr=0.1)
    others = -1 - np.arange(600_000)
    values = built.get_many(others, threads=2)
    assert (~values.mask == built.contains_many(others)).all()
    assert set(values.compressed().tolist()) == {3, 70, 2**32 - 1}


@pytest.mark.parametrize("make", INT_COLUMNS.values(), ids=INT_COLUMNS)
def test_integers_come_in_any_column_and_so_do_the_keys(make, counts):
    assert tamis.build(KEYS, values=make(INTS), fpr=1e-9).to_bytes() == counts.to_bytes()
    values = counts.get_many(make(INTS))
    assert isinstance(values, np.ma.MaskedArray) and values.dtype == np.int64
    assert values.tolist() == [INTS[key] for key in INTS]


@pytest.mark.parametrize("make", TEXT_COLUMNS.values(), ids=TEXT_COLUMNS)
def test_strings_come_in_any_column_and_so_do_the_keys(make, lists):
    assert tamis.build(np.array(KEYS), values=make(TEXTS), fpr=1e-9).to_bytes() == lists.to_bytes()
    values = tamis.build({"": "empty", "ads": "full"}, fpr=1e-9).get_many(make(TEXTS))
    assert values.dtype == object
    assert values.tolist() == [["empty", "full", None][key % 3] for key in KEYS]


@pytest.mark.parametrize("make", [list, pd.Series, pd.array, pa.array, pl.Series])
@pytest.mark.parametrize("values", [[5, None, 7], ["a", None, "c"]])
def test_a_null_key_drops_its_row_and_a_null_value_is_refused(make, values):
    built = tamis.build(make([0, None, 3]), values=make(values), fpr=1e-9)
    assert built.to_bytes() == tamis.build({0: values[0], 3: values[2]}, fpr=1e-9).to_bytes()
    assert built.get_many(make([3, None, 9])).tolist() == [values[2], None, None]
    with pytest.raises(ValueError, match=r"(?s)missing.*value is in row 1"):
        tamis.build([None, 2, 3], values=make(values))


def test_a_masked_value_is_missing():
    with pytest.raises(ValueError, match="missing"):
        tamis.build([1, 2], values=np.ma.MaskedArray([1, 2], [False, True]))


@pytest.mark.parametrize("make", [list, iter, np.array, in_chunks])
@pytest.mark.parametrize("count", [0, 2**15, len(KEYS) - 1])
def test_the_lengths_must_agree(make, count, tmp_path):
    with pytest.raises(ValueError, match=f"more keys than values, of which there are {count}$"):
        tamis.build(make(KEYS), values=make(INTS[:count]), output=tmp_path / "f")
    with pytest.raises(ValueError, match=f"more values than keys, of which there are {count}$"):
        tamis.build(make(KEYS[:count]), values=make(INTS), output=tmp_path / "f")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pa.array, pl.Series])
@pytest.mark.parametrize("value", [True, b"ads", Decimal("1.5"), date(2024, 3, 1)])
def test_values_of_other_types_are_refused(make, value):
    with pytest.raises(TypeError, match="a value is an integer or a str"):
        tamis.build([1], values=make([value]))


@pytest.mark.parametrize(
    "value", [-1, 2**32, 2**64 - 1, 2**127, 2**200, 0.5, float("inf"), np.float32(2**24), "5"]
)
def test_a_value_that_cannot_be_stored_is_refused_with_its_row(value):
    with pytest.raises(ValueError, match="value is in row 40001"):
        tamis.build([*KEYS, None, -1], values=[*INTS, 0, value])


@pytest.mark.parametrize(
    ("keys", "values", "cause"),
    [
        ([1, 2], "ab", "not one str"),
        ([1, 2], {1: 5, 2: 6}, "first argument"),
        ([1, 2], {5, 6}, "no order"),
        ({1, 2}, [5, 6], "no order"),
        ([1, 2], 5, "column of values"),
        ({1: 5}, [6], r"d\.keys\(\)"),
        ([1], pd.DataFrame({"a": [1], "b": [2]}), "one column"),
        ([1], pa.table({"a": [1], "b": [2]}), "one column"),
    ],
)
def test_what_is_no_column_of_values_is_refused(keys, values, cause):
    with pytest.raises(TypeError, match=cause):
        tamis.build(keys, values=values)


def test_pandas_columns_in_different_orders_are_not_paired():
    table = pd.DataFrame({"key": [1, 2], "value": [6, 5]})
    with pytest.raises(ValueError, match="different indexes"):
        tamis.build(table["key"], values=table["value"].sort_values())
    assert tamis.build(table["key"], values=table["value"].sort_values().array).get(1) == 5


@pytest.mark.parametrize("make", [dict, Counter, MappingProxyType])
def test_a_mapping_keeps_its_values(make):
    assert tamis.build(make({"ash": 3, "elm": 70})).get("elm") == 70


@pytest.mark.parametrize(
    ("value", "options"),
    [(None, {}), (True, {}), ([1], {}), (-1, {}), (1, {"kind": "fuse"}), (1, {"capacity": 9})],
)
def test_a_dict_that_cannot_keep_its_values_is_told_how_to_drop_them(value, options):
    with pytest.raises((TypeError, ValueError), match=r"build\(d\.keys\(\)\)"):
        tamis.build({"ash": value}, **options)
    assert not tamis.build({"ash": value}.keys(), **options).has_values


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (["elm", None, "ash", "ash"], "ash"),
        (np.array(["elm", "oak", "ash", "ash"]), "ash"),
        (pa.chunked_array([[1], [None, 1042], [1042]]), "1042"),
        (pl.Series([1, 2, 1042, 1042]), "1042"),
        ([(1, "elm"), (2, "elm"), (1042, "ash"), (1042, "ash")], "1042.*ash"),
        (pl.DataFrame({"a": [1, 2, 1042, 1042], "b": ["ash"] * 4}), "1042.*ash"),
        (pd.DataFrame({"a": pd.Series(["ash"] * 4, dtype=object), "b": [1, 2, 9, 9]}), "ash.*9"),
    ],
)
def test_a_key_with_two_values_is_named(keys, words, tmp_path):
    for output in (None, tmp_path / "f"):
        with pytest.raises(ValueError, match=f"(?s){words}.*merge.*key is in row 2"):
            tamis.build(keys, values=[1, 2, 3, 4], output=output)


def test_a_key_with_two_values_is_refused_in_an_iterator_too():
    with pytest.raises(ValueError, match="merge"):
        tamis.build(iter(["ash", "ash"]), values=[1, 2])
    assert tamis.build(iter(["ash", "ash"]), values=[2, 2]).get("ash") == 2


@pytest.mark.parametrize(("merge", "expected"), [("first", 9), ("max", 10), ("join", "2,9,10")])
def test_merge_settles_several_values(merge, expected):
    assert (
        tamis.build([-1, *KEYS, -1, -1], values=[9, *INTS, 10, 2], merge=merge).get(-1) == expected
    )


@pytest.mark.parametrize("bands", [[1, 10, 100], (1, 10, 100), np.array([1, 10, 100])])
def test_bands_round_any_number_down(bands):
    built = tamis.build(range(5), values=[1, 9.99, 10, 2**70, 1e300], bands=bands)
    assert built.get_many(range(5)).tolist() == [1, 1, 10, 100, 100]
    for below in (0, 0.99, -0.5):
        with pytest.raises(ValueError, match="band"):
            tamis.build([1], values=[below], bands=bands)


@pytest.mark.parametrize("options", [{"merge": "max"}, {"bands": [1]}])
def test_the_options_of_values_need_values(options):
    with pytest.raises(ValueError, match="values"):
        tamis.build([1], **options)


def test_a_filter_without_values_gives_none_away(kind):
    built = tamis.build([1], kind=kind)
    assert (built.has_values, built.labels) == (False, ())
    for call, key in [(built.get, 1), (built.get, None), (built.get_many, [])]:
        with pytest.raises(TypeError, match="values"):
            call(key)


def test_a_key_of_another_type_is_refused(counts):
    for call, key in [(counts.get, "5"), (counts.get_many, pa.array(["5"]))]:
        with pytest.raises(TypeError, match="int"):
            call(key)


def test_an_expression_gives_an_expression(counts, lists):
    frame = pl.LazyFrame({"id": [1, -1, None, 0]})
    query = frame.select(n=counts.get_many(pl.col("id")), text=lists.get_many(pl.col("id")))
    assert dict(query.collect_schema()) == {"n": pl.Int64, "text": pl.String}
    assert query.collect().rows() == [(7, "ads"), (None, None), (None, None), (0, "")]
    assert frame.head(0).select(lists.get_many(pl.col("id"))).collect().rows() == []


def test_the_nearest_domain_gives_the_value():
    entries = {".a.example": "wide", "www.a.example": "exact", "b.example": "plain"}
    built = tamis.build([None, *entries], values=[None, *entries.values()], keys="domain")
    names = ["x.a.example", None, "WWW.a.example", "x.www.a.example", "x.b.example", "c.example"]
    plain = ["wide", None, "exact", "wide", None, None]
    covering = ["wide", None, "exact", "exact", "plain", None]
    assert list(map(built.get, names)) == plain
    assert list(map(built.get_covering, names)) == covering
    for column in (names, pa.array(names)):
        assert built.get_many(column).tolist() == plain
        assert built.get_covering_many(column).tolist() == covering
    found = pl.DataFrame({"name": names}).select(built.get_covering_many(pl.col("name")))
    assert found["name"].to_list() == covering


@pytest.mark.parametrize("make", [list, pa.array])
def test_the_smallest_block_gives_the_value(make):
    singles = [f"11.0.{key >> 8}.{key & 255}" for key in KEYS]
    entries = make([None, "10.0.0.0/8", *singles, None, "10.1.0.0/16", "10.1.2.3"])
    built = tamis.build(entries, values=[0, 108, *INTS, 0, 116, 132], keys="ip")
    asked = make(["10.9.9.9", None, "10.1.9.9", "10.1.2.3", "11.0.0.1", "12.0.0.1"])
    assert built.get_many(asked).tolist() == [108, None, 116, 132, 7, None]


def test_an_exception_has_no_value():
    others = range(-20_000, 1)
    built = tamis.build(KEYS, values=INTS, fpr=0.1, exclude=others)
    assert built.get_many(others).mask.all()
    assert built.get_many(KEYS[1:]).tolist() == INTS[1:]


def test_values_survive_files_and_pickles(lists, tmp_path):
    saved = tamis.build(KEYS, values=TEXTS, fpr=1e-9, output=tmp_path / "f")
    for twin in (saved, tamis.open(tmp_path / "f", mmap=True), pickle.loads(pickle.dumps(lists))):
        assert twin.to_bytes() == lists.to_bytes() and twin.labels == lists.labels
        assert twin.get_many(KEYS).tolist() == TEXTS


def test_a_build_that_spills_gives_the_same_file(tmp_path):
    keys = np.arange(2_000_000)
    capped = tamis.build(keys, values=keys % 1000, memory=32 << 20, output=tmp_path / "f")
    assert capped.to_bytes() == tamis.build(keys, values=keys % 1000).to_bytes()
    assert (capped.get_many(keys).filled() == keys % 1000).all()


def test_a_save_of_no_keys_with_values_replaces_no_filter(tmp_path):
    tamis.build({"ash": 1}, output=tmp_path / "f")
    with pytest.raises(ValueError, match="no keys"):
        tamis.build({}, output=tmp_path / "f")
    assert tamis.build({}).get("ash") is None


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.json")), ids=lambda path: path.stem)
def test_the_golden_files_give_their_answers_and_are_built_again(path):
    record, golden = json.loads(path.read_bytes()), tamis.open(path.with_suffix(".tamis"))
    read = int if record["keys"] == "int" else str
    keys, values = [read(key) for key, _ in record["answers"]], [v for _, v in record["answers"]]
    assert list(map(golden.get, keys)) == golden.get_many(pa.array(keys)).tolist() == values

    entries = {read(key): value for key, value in record["entries"]}
    options = {"keys": record["keys"], "fpr": record["fpr"], "seed": 7}
    if record["fpr"] == 1:
        with pytest.raises(ValueError, match="rate"):
            tamis.build(entries, **options)
    else:
        built = tamis.build(entries, exclude=map(read, record["exceptions"]), **options)
        assert built.to_bytes() == golden.to_bytes()

"""The steps that Spark and Dask share, with no engine."""

import numpy as np
import pytest

import tamis
from tamis._cluster import Job, count_ranges, split, tally


def build_in_steps(columns, partitions, spoil=lambda pieces: pieces, values=None, **options):
    job, range_count = Job.start(options, values is not None), count_ranges(partitions)
    hashed = map(job.hash, columns, values or [None] * len(columns))
    runs = [run for whole in hashed for run in split(whole, range_count)]
    ranges = [
        job.merge(index, [run for run in runs if run.range == index])
        for index in range(range_count)
    ]
    plan = job.plan([tally(run) for run in ranges])
    size = plan.ranges_per_group
    groups = [ranges[first : first + size][::-1] for first in range(0, len(ranges), size)]
    pieces = [piece for group in enumerate(groups) for piece in plan.build_pieces(*group)]
    return plan.join(spoil(pieces))


@pytest.mark.parametrize("partitions", [1, 2, 3, 16])
def test_ranges_may_be_wider_or_narrower_than_shards(partitions):
    keys = np.arange(2**21 + 1)
    built = build_in_steps([keys[:1_500_000], keys[1_000_000:]], partitions, seed=5)
    assert built.to_bytes() == tamis.build(keys, seed=5).to_bytes()


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ([], {}),
        ([[], [None]], {"trim": True}),
        ([[]], {"keys": "int"}),
        ([[None], [1, 2], [2.0]], {"trim": True, "fpr": 1e-6}),
        ([["Ash"], [" ash", b"elm"]], {"trim": True, "ignore_case": True, "bits_per_key": 12}),
        ([["C0FFEE"], [b"\xc0\xff\xee"]], {"keys": "hex"}),
        ([["ab" * 20], ["ab" * 32]], {"keys": "hex", "note": "two digests"}),
        ([["A.example."], ["a.example"]], {"keys": "domain"}),
    ],
)
def test_the_key_rules_are_those_of_one_machine(columns, options):
    keys = [key for column in columns for key in column]
    expected = tamis.build(keys, **options)
    assert build_in_steps(columns, 4, **options).to_bytes() == expected.to_bytes()


@pytest.mark.parametrize("partitions", [1, 64])
def test_partitions_of_different_key_types_are_refused(partitions):
    with pytest.raises(TypeError, match="mixes int and text"):
        build_in_steps([[1], ["a"]], partitions)


def test_the_driver_warns_of_what_a_worker_met():
    with pytest.warns(RuntimeWarning, match="cut short"):
        build_in_steps([["ab" * 20, "abab"]], 2, keys="hex")


@pytest.mark.parametrize(("keys", "entry"), [("domain", "*.a.example"), ("ip", "192.0.2.0/24")])
def test_an_entry_that_covers_others_is_refused(keys, entry):
    with pytest.raises(ValueError, match="cluster"):
        build_in_steps([[entry]], 2, keys=keys)


@pytest.mark.parametrize("partitions", [1, 3, 64])
@pytest.mark.parametrize(
    ("value_of", "options"),
    [
        (lambda key, row: key * 7919 % 2**32, {}),
        (lambda key, row: key % 5 * 1000, {"fpr": 1e-6}),
        (lambda key, row: f"list\0 é{key % 300}", {}),
        (lambda key, row: row, {"merge": "max"}),
        (lambda key, row: str(row % 13), {"merge": "max"}),
        (lambda key, row: row % 11, {"merge": "join"}),
        (lambda key, row: ["a,b", "b", ""][row % 3], {"merge": "join"}),
        (lambda key, row: 2**70 if key == 5 else row / 3, {"bands": (0, 9, 700), "merge": "join"}),
    ],
)
def test_values_are_those_of_one_machine(partitions, value_of, options):
    keys = [row % 1000 for row in range(2500)]
    values = [value_of(key, row) for row, key in enumerate(keys)]
    columns, beside = [keys[:1500], [None], keys[1500:]], [values[:1500], [None], values[1500:]]
    built = build_in_steps(columns, partitions, values=beside, **options)
    assert built.to_bytes() == tamis.build(keys, values=values, **options).to_bytes()


@pytest.mark.parametrize("partitions", [1, 16])
def test_values_go_with_their_keys_into_several_shards(partitions):
    keys = np.arange(2**20 + 100_000)
    values = np.array(["ash", "elm", "oak"])[keys % 3]
    built = build_in_steps(np.split(keys, 2), partitions, values=np.split(values, 2))
    assert built.to_bytes() == tamis.build(keys, values=values).to_bytes()


@pytest.mark.parametrize("options", [{}, {"merge": "join"}, {"bands": [1, 10]}])
def test_no_keys_with_values(options):
    expected = tamis.build([], values=[], **options)
    assert build_in_steps([[]], 2, values=[[]], **options).to_bytes() == expected.to_bytes()


@pytest.mark.parametrize("partitions", [1, 64])
@pytest.mark.parametrize(
    ("columns", "values", "cause"),
    [
        ([[1], [1]], [[5], [6]], "merge"),
        ([[1, 1]], [["a", "b"]], "merge"),
        ([[1], [2]], [[5], ["5"]], "integers|texts"),
        ([[1, 2]], [[5, "5"]], "integers|texts"),
        ([[1, 2]], [[5, None]], "missing"),
        ([[1]], [[-1]], "-1"),
    ],
)
def test_bad_values_are_refused(partitions, columns, values, cause):
    with pytest.raises(ValueError, match=cause):
        build_in_steps(columns, partitions, values=values)


def test_a_piece_may_come_twice_but_must_come_whole():
    assert 1 in build_in_steps([[1]], 1, lambda pieces: pieces * 2)
    with pytest.raises(ValueError, match="missing"):
        build_in_steps([[1]], 1, lambda pieces: [])
    with pytest.raises(ValueError, match="damaged"):
        build_in_steps([[1]], 1, lambda pieces: [pieces[0][:-1]])
    with pytest.raises(ZeroDivisionError):
        build_in_steps([[1]], 1, lambda pieces: (1 / 0 for _ in pieces))


def test_options_are_checked_before_any_work():
    with pytest.raises(ValueError, match="rate"):
        Job.start({"fpr": 5})
    with pytest.raises(ValueError, match="partitions"):
        count_ranges(0)
    with pytest.raises(TypeError, match="no option 'capacity'"):
        Job.start({"capacity": 5})
    with pytest.raises(ValueError, match="first"):
        Job.start({"merge": "first"}, has_values=True)
    with pytest.raises(ValueError, match="values"):
        Job.start({"merge": "max"})

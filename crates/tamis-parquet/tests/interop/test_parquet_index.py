"""The index, from the command line and from Python."""

import ctypes
import os
import re
import shutil
import sys
import warnings
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from parquet_tools import ROOT, add, tamis, write
from test_parquet_types import CASES, one_value_a_group, text

from tamis import ParquetIndex

FILES = ["lake/t/a.parquet", "lake/t/day=2/000000_0", "lake/t/day=2/b.parquet"]
INDEX = "lake/t.index"
IN_OPEN = 0x20


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """The numbers below 600, in three files of two row groups."""
    monkeypatch.chdir(tmp_path)
    Path("lake/t/day=2").mkdir(parents=True)
    for index, name in enumerate(FILES):
        write(name, range(200 * index, 200 * index + 200), row_group_size=100)


def index(root="lake/t", *options, columns=("c",), status=0):
    done = tamis("index", root, "--column", *columns, "-o", INDEX, *options)
    assert done.returncode == status, done.stderr
    return done.stderr


def ask(*values, root="lake/t", index=INDEX, column="c"):
    values = [f"--value={value}" for value in values]
    return tamis("probe", root, "--index", index, "--column", column, *values)


def files(values, root="lake/t", column="c"):
    return ParquetIndex(INDEX).files(column, values, root)


@pytest.mark.parametrize("threads", [1, 3])
def test_probe_prints_what_filters_in_the_files_would_give(threads):
    assert "3 files read, 0 unchanged" in index("lake/t", "--threads", threads)
    done = ask(599, 0, 300, column="C")
    assert (done.stdout, done.stderr) == (f"{FILES[0]}\t0\n{FILES[1]}\t1\n{FILES[2]}\t1\n", "")
    assert ask(600).returncode == 1
    assert "cannot read" in ask("1,5").stderr
    assert files([599, 0]) == [FILES[0], FILES[2]]
    assert files([600]) == files([]) == []


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_value_of_each_type_is_found_in_its_row_group(case):
    path = one_value_a_group("typed", case)
    index(path)
    for row_group, value in enumerate(case.values):
        assert ask(text(value), root=path).stdout == f"typed\t{row_group}\n"
        assert files([value], path) == files(case.array([value, None]), path) == [path]
    assert files([case.absent], path) == []


@pytest.mark.parametrize("name", [name for name in CASES if not re.match("float|time ", name)])
def test_the_values_may_be_a_column_of_a_parquet_file(name):
    index(one_value_a_group("typed", CASES[name]))
    command = ["probe", "typed", "--index", INDEX, "--column", "c", "--values", "typed"]
    done = tamis(*command, "--values-column", "c")
    groups = [int(line.split("\t")[1]) for line in done.stdout.splitlines()]
    assert groups == list(range(len(CASES[name].values))), done.stderr
    done = tamis(*command)
    assert done.returncode == 2 and "--values-column" in done.stderr


@pytest.mark.parametrize(
    "saved", ['why;id\n"a;b";599\nc;\n', '{"id": 599}\n{"id": null}\n', '[{"id": "599"}]']
)
def test_the_values_may_be_a_column_of_a_text_table(saved):
    index()
    Path("list").write_text(saved)
    command = ["probe", "lake/t", "--index", INDEX, "--column", "c", "--values", "list"]
    assert tamis(*command, "--values-column", "id").stdout == f"{FILES[2]}\t1\t599\n"


def test_equal_values_match_whatever_their_width_or_unit():
    noon = datetime(2024, 3, 1, 12)
    for name, bits, unit in zip(FILES, (16, 32, 64), ("ms", "us", "ns"), strict=True):
        columns = {"c": pa.array([-7], f"int{bits}"), "t": pa.array([noon], pa.timestamp(unit))}
        pq.write_table(pa.table(columns), name)
    index(columns=["c", "t"])
    assert files([-7]) == files([noon], column="t") == FILES


def test_a_second_run_reads_only_what_is_new_and_forgets_what_is_gone():
    index()
    assert "0 files read, 3 unchanged" in index()
    os.remove(FILES[0])
    write(FILES[1], [1000])
    write("lake/t/new.parquet", [1001])
    assert "2 files read, 1 unchanged" in index()
    assert b"a.parquet" not in Path(INDEX).read_bytes()
    assert files([0, 200, 599, 1000, 1001]) == [*FILES[1:], "lake/t/new.parquet"]
    assert "3 files read" in index("lake/t", "--fpr", "1e-3")


def test_a_stale_index_hides_no_row_even_if_size_and_time_are_the_same():
    plain = {"compression": "none", "use_dictionary": False}
    before = os.stat(write(FILES[0], [0, 1, 9000], **plain))
    index()
    write(FILES[0], [0, 7000, 9000], **plain)
    os.utime(FILES[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat(FILES[0]).st_size == before.st_size
    add(write("lake/t/filtered.parquet", [7000, 1], row_group_size=1), "lake/t/filtered.parquet")
    done = ask(7000)
    assert done.stdout == f"{FILES[0]}\t0\nlake/t/filtered.parquet\t0\n"
    assert done.stderr.count("\n") == 1 and "2 files not in the index" in done.stderr
    with pytest.warns(RuntimeWarning, match="of 2 of the files"):
        assert files([7000]) == [FILES[0], "lake/t/filtered.parquet"]


def test_the_data_and_its_index_move_together():
    index()
    os.rename("lake", "elsewhere")
    done = ask(0, root=Path("elsewhere/t").absolute(), index="elsewhere/t.index")
    assert done.stdout.endswith("/a.parquet\t0\n")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_copied_index_hides_no_row_of_a_file_that_kept_its_size_and_time():
    plain = {"compression": "none", "use_dictionary": False}
    os.utime(write(FILES[0], [0, 1, 9000], **plain), (1, 1))
    index()
    os.replace(shutil.copy2(INDEX, "lake/restored"), INDEX)
    os.utime(write(FILES[0], [0, 7000, 9000], **plain), (1, 1))
    assert ask(7000).stdout == f"{FILES[0]}\t0\n"
    with pytest.warns(RuntimeWarning, match="of 1 of the files"):
        assert files([7000]) == FILES[:1]
    assert "1 file read, 2 unchanged" in index()
    assert files([7000]) == FILES[:1]


def test_copied_data_count_as_changed_until_they_are_indexed_again():
    index()
    os.rename("lake", "original")
    shutil.copytree("original", "lake")
    assert "3 files not in the index" in ask(0).stderr
    assert "3 files read" in index()
    assert files([0]) == FILES[:1]


def test_an_open_index_outlives_a_second_run_and_notices_being_written_over():
    index()
    replaced = ParquetIndex(INDEX)
    index()
    assert replaced.files("c", [0], "lake/t") == FILES[:1]
    overwritten = ParquetIndex(INDEX)
    assert tamis("index", *reversed(FILES), "--column", "c", "-o", "lake/other").returncode == 0
    shutil.copyfile("lake/other", INDEX)
    with pytest.raises(ValueError, match="written over"):
        overwritten.files("c", [0], "lake/t")


@pytest.mark.skipif(sys.platform != "linux", reason="uses inotify")
def test_a_file_that_the_index_knows_is_not_opened():
    index()
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as openings:
        for name in FILES:
            libc.inotify_add_watch(openings.fileno(), name.encode(), IN_OPEN)
        done = ask(250)
        assert openings.read(1024) is None
        Path(FILES[0]).read_bytes()
        assert openings.read(1024)
    assert (done.stdout, done.stderr) == (f"{FILES[1]}\t0\n", "")


def test_a_bad_file_or_column_is_reported_and_stops_no_other():
    pq.write_table(pa.table({"c": [1000], "added": [5]}), "lake/t/wide.parquet")
    Path("lake/t/cut.parquet").write_bytes(b"PAR1 and no more")
    report = index(columns=["c", "added"], status=2)
    assert "cut.parquet: truncated" in report and report.count('no column "added"') == 1
    assert report.endswith("4 files could not be indexed\n")
    done = ask(0, 1000)
    assert (done.returncode, done.stdout) == (2, f"{FILES[0]}\t0\nlake/t/wide.parquet\t0\n")
    with pytest.warns(RuntimeWarning):
        assert files([6], column="added") == sorted([*FILES, "lake/t/cut.parquet"])


def test_columns_that_differ_only_in_case_are_never_confused():
    pq.write_table(pa.table({"id": [1], "ID": [2]}), "cased")
    index("cased", columns=["id"])
    assert ask(2, root="cased", column="id").returncode == 1
    assert ask(2, root="cased", column="ID").stdout == "cased\t0\n"


def test_a_run_that_indexes_nothing_or_aims_at_another_file_changes_nothing():
    index()
    before = {name: Path(name).read_bytes() for name in [INDEX, *FILES]}
    assert "no file could be indexed" in index(columns=["typo"], status=2)
    index("unmounted", status=2)
    done = tamis("index", "lake/t", "--column", "c", "-o", FILES[0])
    assert done.returncode == 2 and "not an index" in done.stderr
    assert before == {name: Path(name).read_bytes() for name in before}


def test_a_damaged_index_is_refused_and_damaged_filters_are_made_again():
    index()
    whole = Path(INDEX).read_bytes()
    for damaged in [whole[:-1], whole[:300] + bytes([whole[300] ^ 1]) + whole[301:]]:
        Path(INDEX).write_bytes(damaged)
        done = ask(0)
        assert done.returncode == 2 and "the index is damaged" in done.stderr
        with pytest.raises(ValueError, match="damaged"):
            files([0])
    assert "1 file read, 2 unchanged" in index()
    assert files([0]) == FILES[:1]


def test_a_new_index_is_as_private_as_its_most_private_file():
    os.chmod(FILES[1], 0o600)
    index()
    assert os.stat(INDEX).st_mode & 0o777 == 0o600


@pytest.mark.parametrize("private", [FILES[1], "lake/t/day=2", "lake/t"])
@pytest.mark.parametrize("is_new", [True, False])
def test_no_output_is_open_to_those_who_cannot_reach_the_data(private, is_new):
    if not is_new:
        index()
        os.chmod(INDEX, 0o644)
        os.chmod(add(FILES[1], "copy"), 0o644)
    os.chmod(private, 0o700)
    index()
    add(FILES[1], "copy")
    assert [os.stat(name).st_mode & 0o777 for name in (INDEX, "copy")] == [0o600, 0o600]


def test_a_directory_that_guards_the_index_too_closes_it_no_further():
    index()
    os.chmod(INDEX, 0o600 | os.stat(FILES[0]).st_mode & 0o044)
    before = os.stat(INDEX).st_mode
    os.chmod("lake", 0o700)
    index()
    assert os.stat(INDEX).st_mode == before


def test_a_large_row_group_takes_at_most_24_bits_a_value_at_its_rate():
    write("large", np.arange(200_000) // 2)
    index("large")
    assert 8 * os.stat(INDEX).st_size <= 24 * 100_000
    # 0.1 are expected to pass, and more than 4 with a chance under 1e-7.
    Path("list").write_text("\n".join(map(str, range(-100_000, 0))))
    done = tamis("probe", "large", "--index", INDEX, "--column", "c", "--values", "list")
    assert done.returncode < 2 and done.stdout.count("\n") <= 4


NANOS = np.array(["2024-03-01T12:30:00.123456789", "NaT"], "M8[ns]")


@pytest.mark.parametrize("make", [np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("values", [NANOS, np.array([7, 2**62]), np.array([0.1], np.float32)])
def test_python_takes_the_column_of_any_library(make, values):
    index(write("typed", values))
    assert files(make(values), "typed") == ["typed"]


def test_python_refuses_what_could_only_miss():
    index()
    assert files([0.0, None]) == FILES[:1]
    for values in ["12", pd.DataFrame({"c": [1]}), pl.DataFrame({"c": [1]}), [True], [(1, 2)]]:
        with pytest.raises(TypeError):
            files(values)
    for values in [["twelve"], [2.0**60], [2.0**53], [np.float32(2**24)]]:
        with pytest.raises(ValueError, match="cannot read"):
            files(values)
    with pytest.raises(FileNotFoundError):
        files([1], "absent")


def test_every_row_of_a_delta_table_is_found_through_its_life():
    def contents():
        return {path: path.read_bytes() for path in Path("delta").rglob("*") if path.is_file()}

    def append(first):
        ids = range(first, first + 40)
        rows = pa.table({"c": ids, "day": [id % 2 for id in ids]})
        write_deltalake("delta", rows, mode="append", partition_by=["day"])

    def assert_finds_every_row(*, is_fresh):
        ids_in = {
            os.path.relpath(path): pq.ParquetFile(path).read()["c"].to_pylist()
            for path in DeltaTable("delta").file_uris()
        }
        rows = {(path, str(id)) for path, ids in ids_in.items() for id in ids}
        assert len(rows) == DeltaTable("delta").count() > 0
        Path("list").write_text("\n".join(id for _, id in rows))
        done = tamis("probe", "delta", "--index", INDEX, "--column", "c", "--values", "list")
        lines = (line.split("\t") for line in done.stdout.splitlines())
        printed = {(path, id) for path, _, id in lines if path in ids_in}
        assert printed == rows if is_fresh else printed >= rows
        with warnings.catch_warnings(action="error" if is_fresh else "ignore"):
            assert all(path in files([int(id)], "delta") for path, id in rows)

    append(0)
    index("delta")
    for change in [
        lambda: append(40),
        lambda: append(80),
        lambda: DeltaTable("delta").optimize.compact(),
        lambda: DeltaTable("delta").vacuum(0, dry_run=False, enforce_retention_duration=False),
    ]:
        old = contents()
        change()
        before = contents()
        assert before != old
        assert_finds_every_row(is_fresh=False)
        index("delta")
        assert_finds_every_row(is_fresh=True)
        refused = tamis("add", "delta", "--column", "c", "--in-place", "--force")
        assert refused.returncode == 2 and "tamis parquet index" in refused.stderr
        assert contents() == before
    assert len(list(Path("delta").rglob("*.parquet"))) == 2


def test_the_examples_of_the_manual():
    Path("orders/day=2").mkdir(parents=True)
    # As a pattern, the first name would mean the second.
    wanted, other = "orders/day=2/a[1].parquet", "orders/day=2/a1.parquet"
    for customer, name in [(1042, wanted), (5, other)]:
        pq.write_table(pa.table({"customer": [customer]}), name)
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/parquet.md").read_text(), re.S))
    printed = [tamis(*line.split()[2:]).stdout for line in blocks["sh"].splitlines()]
    assert printed == ["", f"{wanted}\t0\n"]
    exec(blocks["python"], names := {})
    assert names["files"] == [wanted]
    assert names["frame"].rows() == names["rows"] == [(1042, 2)]

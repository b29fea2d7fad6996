"""Whole files: what `add` keeps, what it refuses, and Apache Parquet's public test file."""

import base64
import json
import os
import subprocess
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest
from parquet_tools import PROGRAM, add, probe, run_probe, tamis, write

ROWS = range(3000)
TABLE = pa.table(
    {
        "id": ROWS,
        "tags": [[f"tag{row}", None, "any"] if row % 7 else None for row in ROWS],
        "address": [{"zip": row, "city": None} for row in ROWS],
        "stock": pa.array([{f"item{row}": row} for row in ROWS], pa.map_(pa.string(), pa.int32())),
        "paid": [row % 2 == 0 for row in ROWS],
    },
    metadata={"owner": "sales"},
)
# A value of row 1500 in each column.
MIDDLE = {"id": 1500, "tags": "tag1500", "address.zip": 1500, "stock.key": "item1500"}


def described(path):
    """All that pyarrow shows of a footer, but for its size and the places of the filters."""
    footer = pq.read_metadata(path).to_dict()
    del footer["serialized_size"]
    for group in footer["row_groups"]:
        for chunk in group["columns"]:
            del chunk["bloom_filter_offset"], chunk["bloom_filter_length"]
    return footer


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_add_keeps_pages_indexes_and_metadata(compression, page_version, tmp_path):
    plain = tmp_path / "plain"
    pq.write_table(
        TABLE,
        plain,
        compression=compression,
        data_page_version=page_version,
        row_group_size=1000,
        data_page_size=500,
        write_page_index=True,
        write_page_checksum=True,
        sorting_columns=[pq.SortingColumn(0)],
    )
    ours = add(plain, tmp_path / "ours", MIDDLE)

    before_footer = plain.read_bytes()[: -8 - pq.read_metadata(plain).serialized_size]
    assert ours.read_bytes().startswith(before_footer)
    assert described(ours) == described(plain)
    table = pq.read_table(ours, page_checksum_verification=True)
    assert table.equals(pq.read_table(plain), check_metadata=True)
    for column, value in MIDDLE.items():
        assert probe(ours, [value], column) == [1]


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("DELTA_BINARY_PACKED", list(ROWS)),
        ("BYTE_STREAM_SPLIT", [row / 4 for row in ROWS]),
        ("DELTA_BYTE_ARRAY", [f"key{row}" for row in ROWS]),
        ("DELTA_LENGTH_BYTE_ARRAY", [f"key{row}" for row in ROWS]),
    ],
)
def test_add_reads_every_encoding(encoding, values, tmp_path):
    options = {"use_dictionary": False, "column_encoding": encoding, "row_group_size": 1000}
    path = write(tmp_path / "table", values, **options)
    assert probe(add(path, path), [values[999], values[2999]]) == [0, 2]


def test_add_indexes_a_file_of_polars(tmp_path):
    path, frame = tmp_path / "table", pl.DataFrame({"c": [f"key{row}" for row in ROWS]})
    frame.write_parquet(path, row_group_size=1000)
    assert probe(add(path, path), ["key1500"]) == [1]
    assert pl.read_parquet(path).equals(frame)


def test_a_table_without_rows_holds_nothing(tmp_path):
    path = write(tmp_path / "table", pa.array([], pa.int64()))
    assert probe(add(path, path), [1]) == []
    assert pq.read_table(path).num_rows == 0


def test_a_folder_still_reads_as_a_table_after_add_in_place(tmp_path):
    for part in range(2):
        path = write(tmp_path / f"{part}.parquet", [part])
        add(path, path)
    assert pq.read_table(tmp_path)["c"].to_pylist() == [0, 1]


def assert_add_refuses(path, cause):
    before = path.read_bytes()
    done = tamis("add", path, "--column", "c", "-o", path)
    assert done.returncode == 2 and cause in done.stderr
    assert path.read_bytes() == before


def test_a_page_that_fails_its_checksum_is_not_indexed(tmp_path):
    options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    path = write(tmp_path / "table", ["Lyon", "Oslo"], **options)
    path.write_bytes(path.read_bytes().replace(b"Oslo", b"Osla"))
    assert_add_refuses(path, "checksum")


def build_from(path):
    command = [PROGRAM, "build", path, "--column", "c", "-o", path.with_name("filter")]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_page_on_which_the_decoder_panics_gives_the_error_alone(tmp_path):
    options = {"use_dictionary": False, "column_encoding": "DELTA_LENGTH_BYTE_ARRAY"}
    path = write(tmp_path / "table", ["abc"], compression="none", **options)
    # The one string's length becomes 63.
    path.write_bytes(path.read_bytes().replace(b"\x04\x01\x06abc", b"\x04\x01\x7eabc"))
    for done in [tamis("add", path, "--column", "c", "--in-place"), build_from(path)]:
        assert done.returncode == 2
        assert done.stderr.endswith(": damaged data\n") and done.stderr.count("\n") == 1


class KeysInTheClear(encryption.KmsClient):
    def wrap_key(self, key, master_key):
        return base64.b64encode(key)


@pytest.mark.parametrize("plaintext_footer", [False, True])
def test_an_encrypted_file_is_refused(plaintext_footer, tmp_path):
    properties = encryption.CryptoFactory(lambda _: KeysInTheClear()).file_encryption_properties(
        encryption.KmsConnectionConfig(),
        encryption.EncryptionConfiguration(
            footer_key="key", column_keys={"key": ["c"]}, plaintext_footer=plaintext_footer
        ),
    )
    path = write(tmp_path / "table", [1], encryption_properties=properties)
    assert_add_refuses(path, "encrypted")
    for done in [run_probe(path, [1]), tamis("info", path), build_from(path)]:
        assert done.returncode == 2 and "encrypted Parquet" in done.stderr


@pytest.mark.skipif("PARQUET_TESTING_DIR" not in os.environ, reason="needs PARQUET_TESTING_DIR")
def test_the_file_of_parquet_testing_gives_its_answers(tmp_path):
    folder, name = (
        Path(os.environ["PARQUET_TESTING_DIR"]),
        "data_index_bloom_encoding_stats.parquet",
    )
    expected = json.loads((folder / "expected.json").read_text())[name]
    theirs, column = folder / name, expected["column"]
    ours = add(theirs, tmp_path / "ours", [column])
    assert pq.read_table(ours).equals(pq.read_table(theirs), check_metadata=True)
    for path in (theirs, ours):
        for value in expected["inserted"]:
            assert probe(path, [value], column) == [0]
        assert probe(path, expected["answers_no"], column) == []

"""The reader of embedded filters agrees with the golden files' records."""

import json
from pathlib import Path

import pytest
from embedded_reader import contains

FILES = sorted((Path(__file__).parents[1] / "golden" / "embedded").glob("*.embedded"))


def test_every_kind_of_record_begins_a_file():
    assert {path.read_bytes()[0] % 16 for path in FILES} == {0, 1, 9, 5, 13}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_answers_are_those_of_the_library(path):
    record = json.loads(path.with_suffix(".json").read_text())
    stored = path.read_bytes()
    assert all(contains(stored, key_hash) for key_hash in range(record["members"]))
    passing = [key_hash for key_hash in range(*record["absent"]) if contains(stored, key_hash)]
    assert passing == record["false_positives"]

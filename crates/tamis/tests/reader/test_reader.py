"""The reader that was written from the documents agrees with the golden files' records."""

import json
from pathlib import Path

import pytest
from reader import read, window_has_at
from xxhash import xxh3_64_intdigest

FILES = Path(__file__).parents[1] / "golden" / "files"
COVERING = Path(__file__).parents[1] / "covering" / "files"
VALUES = Path(__file__).parents[1] / "golden" / "values"
COMPRESSED = tuple(f"threshold-{name}" for name in ["indexed", "packed", "offsets", "ranked"])
KINDS = {1: "bloom", 2: "prefix", 3: "growing", 4: "fuse", 5: "threshold", 6: "line"}
KINDS |= {7: "quotient", 9: "line"}
NAMES = sorted(path.stem for path in FILES.glob("*.tamis") if not path.stem.startswith(COMPRESSED))


def spell(key_type, number):
    """As in golden/record.rs."""
    bits = xxh3_64_intdigest(number.to_bytes(8, "little"))
    wide = bits << 64 | number
    if key_type and "," in key_type:
        return "\t".join(spell(part, number).replace("\t", " ") for part in key_type.split(","))
    if key_type == "int" and number % 2 == 1 and bits >= 2**63:
        return str(bits - 2**64)
    if key_type in ("int", "hash"):
        return str(bits)
    if key_type == "hex":
        return f"{bits:016X}"
    if key_type == "domain":
        return f"H{number}.Example." if number < 2**40 else f"www.h{number - 2**40}.example"
    if key_type == "uuid":
        return f"{wide:032x}"
    if key_type == "int128":
        return str((wide - 2**128 if number % 2 == 1 and wide >= 2**127 else wide) >> number % 128)
    if key_type == "decimal":
        sign, fraction = ["-", "", "+"][number % 3], 0 if number % 5 < 3 else wide >> number % 128
        return f"{sign}{bits >> number % 64}.{fraction}0e{number % 7 - 3}"
    if key_type == "date":
        return f"{2 + bits % 9997:04}-{1 + number % 12:02}-{1 + number % 28:02}"
    if key_type == "timestamp":
        return f"{spell('date', number)} {number % 24:02}:30:59.{bits % 10 ** (number % 10):09}"
    if key_type == "timestamptz":
        return spell("timestamp", number) + ["Z", "+01", "-05:30"][number % 3]
    return f" É{number}{'K' * (number % 300)}\t"


def load(name):
    return read((FILES / f"{name}.tamis").read_bytes())


def test_every_kind_is_read():
    assert {load(name).kind for name in NAMES} == set(KINDS)


@pytest.mark.parametrize("name", NAMES)
def test_the_answers_are_those_of_the_library(name):
    record = json.loads((FILES / f"{name}.json").read_text())
    loaded = load(name)
    assert KINDS[loaded.kind] == record["kind"]
    assert loaded.key_types == record["key_type"]
    for field in ["seed", "key_count"]:
        assert getattr(loaded, field) == record[field]
    assert loaded.note == record.get("note")
    assert loaded.key_lengths == record.get("key_lengths")

    def passing(numbers):
        return [number for number in numbers if spell(loaded.key_types, number) in loaded]

    members = record["members"]
    if isinstance(members, int):
        members = list(range(0, members, 1 + members // 20_000))
    assert passing(members) == members
    assert passing(range(*record["absent"])) == record["false_positives"]
    if loaded.key_type == "domain":
        absent = range(*record["absent"])
        assert [n for n in absent if loaded.covers(spell("domain", n))] == record["covered"]


@pytest.mark.parametrize("path", sorted(COVERING.glob("*.tamis")), ids=lambda path: path.stem)
def test_keys_are_covered_and_folded_as_in_the_library(path):
    record = json.loads(path.with_suffix(".json").read_bytes())
    loaded = read(path.read_bytes())
    asked = record["matching"] + record["others"]
    assert [key for key in asked if key in loaded] == record["matching"]


@pytest.mark.parametrize("path", sorted(VALUES.glob("*.json")), ids=lambda path: path.stem)
def test_keys_get_the_values_that_they_get_in_the_library(path):
    answers = json.loads(path.read_bytes())["answers"]
    loaded = read(path.with_suffix(".tamis").read_bytes())
    assert [[key, loaded.get(key)] for key, _ in answers] == answers


@pytest.mark.parametrize(
    ("name", "span"), [("keys", 600), ("time", 1800 * 10**9), ("set-back", 1800 * 10**9)]
)
def test_a_window_answers_and_forgets_as_the_library_does(name, span):
    record = json.loads((FILES / "windows" / f"{name}.json").read_text())
    loaded = load(f"windows/{name}")
    absent = [number for number in range(*record["absent"]) if spell("int", number) in loaded]
    assert absent == record["false_positives"]
    hashes = {number: loaded.hash(spell("int", number)) for number in record["members"]}
    now = loaded.geometry[2]
    assert all(window_has_at(loaded, h, now) for h in hashes.values())
    left = {number for number, h in hashes.items() if window_has_at(loaded, h, now + span)}
    # The keys that came meanwhile make a few more pass by chance.
    assert left <= set(record["left_later"]) and len(record["left_later"]) - len(left) < 5


@pytest.mark.parametrize(("position", "part"), [(16, "header"), (200, "payload"), (-1, "sections")])
def test_the_checksums_catch_a_changed_bit(position, part):
    file = bytearray((FILES / "line-note.tamis").read_bytes())
    file[position] ^= 1
    with pytest.raises(ValueError, match=f"damaged {part}"):
        read(bytes(file))

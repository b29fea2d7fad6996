"""Files and pickles, to and from other processes."""

import copy
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import tamis

WORDS = [f"word {number}" for number in range(2000)]


def test_a_filter_survives_every_round_trip(kind, tmp_path):
    built, path = tamis.build(WORDS, kind=kind, seed=3, ignore_case=True), tmp_path / "w.tamis"
    built.save(path)
    data = built.to_bytes()
    for twin in (
        tamis.open(path),
        tamis.open(str(path), verify=False),
        tamis.from_bytes(data),
        tamis.from_bytes(memoryview(data)),
        pickle.loads(pickle.dumps(built)),
        copy.copy(built),
    ):
        assert type(twin) is type(built) and twin.to_bytes() == data
        assert "WORD 7" in twin


def test_a_pickle_works_under_another_hash_seed():
    pickled = pickle.dumps(tamis.build(WORDS))
    assert b"_filters" not in pickled
    script = "import pickle, sys; assert 'word 7' in pickle.load(sys.stdin.buffer)"
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    subprocess.run([sys.executable, "-c", script], input=pickled, env=environment, check=True)


def test_adding_to_a_mapped_filter_leaves_its_file_until_it_is_saved(tmp_path):
    path = tmp_path / "f.tamis"
    tamis.build([1], capacity=100, fpr=1e-9).save(path)
    reader, writer = tamis.open(path, mmap=True), tamis.open(path, mmap=True)
    writer.add(2)
    assert 2 not in tamis.open(path)
    writer.save(path)
    assert 2 in tamis.open(path) and 1 in reader and 2 not in reader


def test_a_build_that_spills_gives_the_same_file(tmp_path):
    keys, path = np.arange(2_500_000), tmp_path / "f.tamis"
    capped = tamis.build(keys, memory=32 << 20, threads=1, output=path)
    assert capped.to_bytes() == path.read_bytes() == tamis.build(keys).to_bytes()


def test_damage_is_refused(tmp_path):
    data, path = tamis.build(WORDS[:20]).to_bytes(), tmp_path / "f.tamis"
    flips = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for bad in [*(data[:end] for end in range(len(data))), *flips, data * 2, b"<html></html>"]:
        path.write_bytes(bad)
        with pytest.raises(ValueError, match=r"f\.tamis"):
            tamis.open(path)
        with pytest.raises(ValueError):
            tamis.from_bytes(bad)


def test_file_errors_are_those_of_python(tmp_path):
    missing = tmp_path / "none" / "f.tamis"
    for call in (tamis.open, tamis.build([1]).save, lambda path: tamis.build([1], output=path)):
        with pytest.raises(FileNotFoundError, match=r"f\.tamis"):
            call(missing)
    for call in (tamis.open, tamis.build([1]).save):
        with pytest.raises(OSError):
            call(tmp_path)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        *[(WORDS, {"kind": kind}) for kind in ("bloom", "prefix", "growing", "fuse", "threshold")],
        (WORDS, {"fpr": 1e-6, "seed": 9, "trim": True, "ignore_case": True}),
        (WORDS, {"capacity": 5000, "bits_per_key": 10}),
        (WORDS, {"kind": "threshold", "layout": "plain", "block_bits": 64, "threshold_bits": 6}),
        (WORDS, {"block_capacity": 40, "probes": 7}),
        *[(WORDS, {"layout": name}) for name in ("indexed", "packed", "offsets", "ranked")],
        ([-5, 42, 2**64 - 2], {"keys": "int"}),
        (["C0FFEE", "decade"], {"keys": "hex"}),
    ],
)
def test_the_command_line_builds_the_same_file(cli, tmp_path, keys, options):
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    cli("build", "-o", tmp_path / "f.tamis", *flags, lines=keys)
    loaded = tamis.open(tmp_path / "f.tamis")
    assert loaded.contains_many(keys).all()
    assert loaded.to_bytes() == tamis.build(keys, **options).to_bytes()


def test_the_command_line_reads_and_adds_to_our_file(cli, tmp_path):
    path = tmp_path / "f.tamis"
    tamis.build([42], capacity=10, fpr=1e-9).save(path)
    assert cli("check", path, lines=[41, 42, 43]) == "42\n"
    cli("add", path, lines=[43])
    assert tamis.open(path).contains_many([41, 42, 43]).tolist() == [False, True, True]


@pytest.mark.parametrize("name", ["opened", "saved"])
def test_a_save_undoes_no_other_writer(name, cli, tmp_path):
    tamis.build([1], capacity=10, fpr=1e-9, output=tmp_path / "opened")
    ours, path = tamis.open(tmp_path / "opened"), tmp_path / name
    for key in (2, 3):
        ours.add(key)
        ours.save(path)
    cli("add", path, lines=[4])
    with pytest.raises(FileExistsError, match="another writer"):
        ours.save(path)
    assert tamis.open(path).contains_many([1, 2, 3, 4]).all()


def updated(ours, theirs):
    ours |= theirs
    return ours


@pytest.mark.parametrize(
    "derive",
    [
        lambda opened, new: opened | new,
        lambda opened, new: new | opened,
        lambda opened, new: updated(new, opened),
        lambda opened, new: pickle.loads(pickle.dumps(opened)),
        lambda opened, new: copy.deepcopy(opened),
    ],
)
def test_a_union_or_a_pickle_undoes_no_other_writer(derive, cli, tmp_path):
    path, options = tmp_path / "f", {"capacity": 10, "fpr": 1e-9}
    tamis.build([1], **options, output=path)
    derive(tamis.open(path), tamis.build([2], **options)).save(path)
    ours = derive(tamis.open(path), tamis.build([2], **options))
    ours.add(3)
    cli("add", path, lines=[4])
    with pytest.raises(FileExistsError, match="another writer"):
        ours.save(path)
    ours |= tamis.open(path)
    ours.save(path)
    assert tamis.open(path).contains_many([1, 3, 4]).all()


def test_a_save_fails_while_dedup_holds_the_file(cli, program, tmp_path):
    state = tmp_path / "seen"
    cli("dedup", "--state", state, lines=["ash"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "dedup", "--state", state], **pipes) as dedup:
        print("elm", file=dedup.stdin, flush=True)
        assert dedup.stdout.readline() == "elm\n"
        with pytest.raises(BlockingIOError, match="dedup"):
            tamis.open(state).save(state)
        dedup.communicate()
    assert tamis.open(state).contains_many(["ash", "elm"]).all()


def test_an_empty_build_replaces_no_file(tmp_path):
    path = tmp_path / "live"
    tamis.build(["ash"], output=path)
    for keys in ([], [None]):
        with pytest.raises(ValueError, match="no keys"):
            tamis.build(keys, output=path)
        with pytest.raises(ValueError, match=r"no keys.*remove the file"):
            tamis.build(keys).save(path)
    assert "ash" in tamis.open(path)


def test_an_empty_filter_replaces_a_file_without_keys(tmp_path):
    path = tmp_path / "live"
    path.touch()
    tamis.build([], note="first").save(path)
    tamis.build([], note="second").save(path)
    assert tamis.build([], note="third", output=path).note == "third"


def test_a_file_that_is_no_filter_is_not_replaced(tmp_path):
    path, keys = tmp_path / "keys.txt", iter(["ash"])
    path.write_text("ash\n")
    for call in (tamis.build(["ash"]).save, lambda path: tamis.build(keys, output=path)):
        with pytest.raises(FileExistsError, match="no filter"):
            call(path)
    assert path.read_text() == "ash\n" and next(keys) == "ash"


def test_a_url_is_named_as_one():
    with pytest.raises(FileNotFoundError, match="not a URL"):
        tamis.open("s3://bucket/f.tamis")

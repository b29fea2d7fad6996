"""The installed library, as programs in C, C++, Go and Java use it. scripts/test-c runs this.

Its name keeps it out of scripts/test, which must not need their compilers.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from test_reader import spell
from xxhash import xxh3_64_intdigest

CRATE = Path(__file__).parents[1]
GOLDEN = CRATE.parent / "tamis/tests/golden"
TAMIS = os.environ["TAMIS_BIN"]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror", "-pedantic"]
# Rust never frees its handle of the main thread, which valgrind calls possibly lost.
LEAKS = ["--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]
VALGRIND = ["valgrind", "--quiet", "--error-exitcode=1", *LEAKS]
WAYS_TO_LOAD = ["load", "map", "copy", "borrow"]


def run(*command, status=0, errors=False):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if errors else done.stdout


def pkg_config(*options):
    return shlex.split(run("pkg-config", *options, "tamis"))


def compiled(source, folder, *libraries):
    compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++11"]
    program = folder / source.stem
    libraries = libraries or pkg_config("--libs")
    run(*compiler, *WARNINGS, *pkg_config("--cflags"), source, *libraries, "-o", program)
    return program


def listed(name, keys):
    Path(name).write_text("".join(f"{key}\n" for key in keys), encoding="utf-8")
    return name


def chosen(numbers, flags):
    return [number for number, flag in zip(numbers, flags, strict=True) if flag == "1"]


def same(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    return compiled(CRATE / "tests/driver.c", tmp_path_factory.mktemp("driver"))


def test_the_header_s_promises_hold_under_valgrind(tmp_path):
    program = compiled(CRATE / "tests/contract.c", tmp_path, *pkg_config("--libs"), "-pthread")
    version = run(*VALGRIND, program, GOLDEN / "files/windows/time.tamis")
    assert version.split() == pkg_config("--modversion") == run(TAMIS, "--version").split()[1:]


def test_its_promises_about_values_hold_under_valgrind(tmp_path):
    run(*VALGRIND, compiled(CRATE / "tests/values.c", tmp_path))


def test_a_lack_of_memory_is_an_error(tmp_path):
    run(compiled(CRATE / "tests/memory.c", tmp_path))


def test_the_library_exports_the_header_s_calls_and_nothing_else():
    [prefix] = pkg_config("--variable=prefix")
    header = Path(prefix, "include/tamis.h").read_text()
    declared = re.findall(r"^(?!static|//| ).*?(tamis_\w+)\(", header, re.MULTILINE)
    exported = run(
        "nm", "--dynamic", "--defined-only", "--just-symbols", f"{prefix}/lib/libtamis.so"
    )
    assert sorted(exported.split()) == sorted(declared)


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_the_manual_s_program_runs(linking, tmp_path):
    manual = (CRATE.parents[1] / "docs/c.md").read_text()
    libraries = (
        pkg_config("--libs")
        if linking == "shared"
        else ["-static", *pkg_config("--static", "--libs")]
    )
    [source] = re.findall(r"```c\n(.*?)```", manual, re.DOTALL)
    check = compiled(tmp_path / listed("check.c", [source]), tmp_path, *libraries)
    assert run(check) == "maybe\n"
    assert ("[libtamis.so.0]" in run("readelf", "--dynamic", check)) == (linking == "shared")


def golden_keys(key_type, numbers):
    return listed("keys", (spell(key_type, number) for number in numbers))


def forms_of(key_type):
    forms = {"int": ["text", "int", "uint"], "text": ["text", "bytes"], "hash": ["hash"]}
    return forms.get(key_type, ["text"])


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("files/**/*.tamis")), ids=lambda it: it.stem)
def test_a_golden_file_answers_as_recorded(path, driver):
    record = json.loads(path.with_suffix(".json").read_text())
    key_type, members = record["key_type"], record["members"]
    members = list(range(members)) if isinstance(members, int) else members
    numbers = [*members, *range(*record["absent"])]
    keys, forms = golden_keys(key_type, numbers), forms_of(key_type)

    for index, way in enumerate(WAYS_TO_LOAD):
        flags = run(driver, way, path, "ask", forms[index % len(forms)], keys, "dump", "dumped")
        assert chosen(numbers, flags.strip()) == members + record["false_positives"]
        assert same("dumped", path)

    facts = {name: record.get(name) for name in ["key_type", "trim", "ignore_case", "seed", "note"]}
    facts |= {
        "kind": "window" if "left_later" in record else record["kind"],
        "keys": record["key_count"],
    }
    for name, value in facts.items():
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        assert run(driver, "load", path, "fact", name) == text + "\n"

    if key_type == "domain":
        flags = run(driver, "load", path, "covers", keys).strip()
        assert chosen(numbers, flags) == members + record["covered"]


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("values/*.tamis")), ids=lambda path: path.stem)
def test_a_golden_file_gives_its_values_and_c_builds_the_same(path, driver):
    record = json.loads(path.with_suffix(".json").read_text())
    asked, forms = listed("asked", (key for key, _ in record["answers"])), forms_of(record["keys"])
    recorded = ["none" if value is None else str(value) for _, value in record["answers"]]
    for index, way in enumerate(WAYS_TO_LOAD):
        got = run(driver, way, path, "get", forms[index % len(forms)], asked)
        assert got.splitlines() == recorded

    keys, values = ([entry[side] for entry in record["entries"]] for side in (0, 1))
    calls = ["option", "str", "keys", record["keys"], "option", "int", "seed", 7]
    calls += ["option", "float", "fpr", record["fpr"]]
    calls += ["build-texts" if str in map(type, values) else "build-uints", "text"]
    calls += [listed("keys", keys), listed("values", values)]
    calls += ["exclude", "text", listed("except", record["exceptions"])]
    if record["fpr"] == 1:
        assert "below 1" in run(driver, *calls, status=1, errors=True)
    elif keys:
        run(driver, *calls, "stream", "built")
        assert same("built", path)


@pytest.mark.parametrize("name", ["keys", "time"])
def test_a_golden_window_goes_on_forgetting_as_recorded(name, driver):
    """As in golden/windows.rs."""
    record = json.loads((GOLDEN / f"files/windows/{name}.json").read_text())
    calls = ["load", GOLDEN / f"files/windows/{name}.tamis"]
    for number in range(3000, 3600):
        calls += ["time", (1_800_000_000 + 3 * number) * 10**9]
        calls += ["insert-each", "int", listed(str(number), [spell("int", number)])]
    flags = run(driver, *calls, "ask", "text", golden_keys("int", record["members"])).split()[-1]
    assert chosen(record["members"], flags) == record["left_later"]


@pytest.mark.parametrize("path", sorted(GOLDEN.rglob("*.embedded")), ids=lambda path: path.stem)
def test_a_golden_embedded_filter_answers_as_recorded_and_one_from_c_holds_its_keys(path, driver):
    record = json.loads(path.with_suffix(".json").read_text())
    members, numbers = range(record["members"]), range(record["absent"][1])
    flags = run(driver, "embedded", path, listed("all", numbers)).strip()
    assert chosen(numbers, flags) == [*members, *record["false_positives"]]

    keys = listed("members", members)
    flags = run(driver, "embed", path.stat().st_size, keys, "built", "embedded", "built", keys)
    assert flags.strip() == "1" * len(members)


KINDS = ["line", "fuse", "threshold", "bloom", "prefix", "growing", "quotient"]
KEY_TYPES = ["hex", "domain", "uuid", "decimal", "date", "timestamp", "int128", "int,text,date"]
BUILDS = [
    *({"kind": kind, "keys": keys} for kind in KINDS for keys in ["text", "int"]),
    *({"keys": keys} for keys in KEY_TYPES),
    {"keys": "text", "trim": True, "ignore_case": True, "seed": 7, "note": "Arbres, été"},
    {"keys": "hex", "capacity": 5000, "fpr": 1e-4},
    {"keys": "int", "layout": "plain", "block_bits": 256, "bits_per_key": 12.5},
    *({"keys": keys, "fpr": 0.05, "except": True} for keys in ["text", "int", "domain"]),
]


def build_with_both(options):
    """Builds cli.tamis, and returns the driver's calls that set the same options."""
    flags, calls = [], []
    for name, value in options.items():
        flags += ["--" + name.replace("_", "-")] + ([] if value is True else [value])
        calls += ["option", type(value).__name__, name, value] if name != "except" else []
    run(TAMIS, "build", "first", "-o", "cli.tamis", *flags)
    return calls


def list_keys(name, key_type, numbers):
    """Plain enough for a list, whose lines may not be blank or look like a table."""
    if key_type == "text":
        return listed(name, (f" Key {number}" for number in numbers))
    return listed(name, (spell(key_type.replace("text", "hex"), number) for number in numbers))


@pytest.mark.parametrize(
    "options", BUILDS, ids=lambda options: "-".join(map(str, options.values()))
)
def test_a_build_equals_the_command_s(options, driver):
    key_type = options["keys"]
    keys = list_keys("first", key_type, range(2000))
    if "except" in options:
        options = options | {"except": list_keys("except", key_type, range(1900, 4000))}
    settings = build_with_both(options)
    for form in forms_of(key_type):
        calls = [*settings, "build", form, keys]
        calls += ["exclude", form, "except"] if "except" in options else []
        run(driver, *calls, "stream", "streamed", *calls, "finish", "save", "saved")
        assert same("streamed", "cli.tamis") and same("saved", "cli.tamis")


@pytest.mark.parametrize("key_type", ["text", "int", "hex"])
@pytest.mark.parametrize("kind", ["bloom", "prefix", "growing", "quotient"])
def test_inserts_and_removals_equal_the_command_s(kind, key_type, driver):
    list_keys("first", key_type, range(1000))
    list_keys("more", key_type, range(1000, 2000))
    build_with_both({"kind": kind, "keys": key_type, "capacity": 3000})
    for command, verb, keys in [("add", "insert", "more"), ("remove", "remove", "first")]:
        if verb == "remove" and kind != "quotient":
            break
        Path("before").write_bytes(Path("cli.tamis").read_bytes())
        run(TAMIS, command, "cli.tamis", keys)
        for form in forms_of(key_type):
            batch = run(driver, "map", "before", verb, form, keys, "save", "batch")
            singly = run(driver, "borrow", "before", f"{verb}-each", form, keys, "save", "singly")
            assert same("batch", "cli.tamis") and same("singly", "cli.tamis")
            # A new key is called a repeat at the filter's rate, which is at most 1/256.
            assert batch == singly and batch.count("0") <= (12 if verb == "insert" else 0)


@pytest.mark.parametrize("key_type", ["text", "int", "hex"])
@pytest.mark.parametrize("value_form", ["uints", "texts"])
def test_a_build_with_values_equals_the_command_s(key_type, value_form, driver):
    # More keys than one piece of a batch.
    keys = Path(list_keys("keys", key_type, range(5000))).read_text().splitlines()
    values = [str(n * n) if value_form == "uints" else f"liste é{n % 7}" for n in range(5000)]
    pairs = listed("pairs", map("\t".join, zip(keys, values, strict=True)))
    flags = ["--keys", key_type, "--fpr", 1e-9, "--field", 1, "--value", 2]
    run(TAMIS, "build", pairs, "-o", "cli.tamis", *flags)
    asked = list_keys("asked", key_type, range(5100))
    for form in forms_of(key_type):
        calls = ["option", "str", "keys", key_type, "option", "float", "fpr", 1e-9]
        calls += [f"build-{value_form}", form, "keys", listed("values", values)]
        got = run(driver, *calls, "stream", "streamed", *calls, "finish", "get", form, asked)
        assert got.splitlines() == values + ["none"] * 100
        assert same("streamed", "cli.tamis")


def test_every_form_of_key_is_clean_under_valgrind(driver):
    hashes = listed("hashes", (xxh3_64_intdigest(bytes([number])) for number in range(200)))
    calls = []
    for form in ["text", "bytes", "int", "uint", "hash"]:
        calls += ["option", "str", "kind", "quotient", "finish"]
        for verb in ["insert", "ask", "remove-each", "insert-each", "remove"]:
            calls += [verb, form, hashes]
        calls += ["option", "float", "fpr", 1e-6, "build", form, hashes, "stream", "built"]
        for way in WAYS_TO_LOAD:
            calls += [way, "built", "ask", form, hashes, "dump", "dumped"]
    assert run(*VALGRIND, driver, *calls).split() == ["1" * 200] * 45


def test_leveldb_passes_fewer_absent_keys_in_the_same_bytes(tmp_path):
    source = CRATE / "examples/leveldb_compare.cc"
    flags = re.search(r"c\+\+ (.*) leveldb_compare", source.read_text())[1].split()
    program = compiled(source, tmp_path, *flags, *pkg_config("--libs"), "-lleveldb", "-pthread")
    # Debian's LevelDB has this information, and one that is built as upstream's is has none.
    assert "typeinfo for leveldb" not in run("nm", "--demangle", program)
    rows = [list(map(int, line.split()[3:])) for line in run(program, ".").splitlines()[1:]]
    assert len(rows) == 6
    for (bloom_bytes, bloom_passed), (size, passed) in zip(rows[::2], rows[1::2], strict=True):
        assert size == bloom_bytes and 0 < passed < bloom_passed


def check_an_example(*command):
    run(
        TAMIS,
        "build",
        listed("denied", ["ads.example", "spam.example"]),
        "--keys",
        "domain",
        "-o",
        "denied.tamis",
    )
    found = run(*command, "denied.tamis", "news.example", "Spam.Example.", "", "ads.example")
    assert found == "Spam.Example.\nads.example\n"
    assert "missing.tamis" in run(*command, "missing.tamis", status=2, errors=True)
    assert "not a domain name" in run(
        *command, "denied.tamis", "ads example", status=2, errors=True
    )


def test_go_reads_the_command_s_file():
    # Go caches a build by the path of its source, and would keep the flags of an earlier prefix.
    source = shutil.copy(CRATE / "examples/check.go", *pkg_config("--variable=prefix"))
    run("go", "vet", source)
    run("go", "build", "-o", "check", source)
    check_an_example("./check")


def test_java_reads_the_command_s_file():
    run("javac", "-Xlint:all", "-Werror", "-d", ".", CRATE / "examples/Check.java")
    check_an_example("java", "--enable-native-access=ALL-UNNAMED", "-cp", ".", "Check")

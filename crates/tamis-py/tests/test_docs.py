"""The examples in the docstrings and the manual, and the stubs, are true."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tamis

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "item",
    [
        tamis,
        tamis.build,
        tamis.Filter.get_many,
        tamis.BlockedBloomFilter,
        tamis.PrefixFilter,
        tamis.GrowingFilter,
        tamis.QuotientFilter,
        tamis.WindowFilter,
    ],
)
def test_docstring_examples(item):
    example = doctest.DocTestParser().get_doctest(item.__doc__, dict(vars(tamis)), "", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0 and result.failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/keys.md", "docs/python.md", "docs/values.md"])
def test_the_examples_of_the_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    # Those for Spark and Dask run with the other tests of those engines.
    examples = [example for example in examples if "import tamis." not in example]
    assert examples
    exec("\n".join(examples), {})


RECIPES = {
    section.partition("\n")[0]: code[1]
    for section in (ROOT / "docs/recipes.md").read_text().split("\n## ")
    if (code := re.search(r"```python\n(.*?)```", section, re.S))
}
# What the page says of a recipe, beyond what its program asserts.
CLAIMS = {
    "Only the new rows, with none lost": """
assert 10 == len(old) < len(maybe) < 100
assert new.tolist() == list(range(1000, 11_000))
""",
    "A filter inside DuckDB's SQL": """
assert db.execute("select count(*) from visits where denied(url)").fetchall() == [(1,)]
""",
    "Reloading a filter in a running server": """
assert "ads.example" not in denied
with open("denied.tamis", "wb") as half_copied:
    half_copied.write(tamis.build(["ads.example"]).to_bytes()[:-1])
signal.raise_signal(signal.SIGHUP)
assert "spam.example" in denied and "ads.example" not in denied
""",
    "How the rate adds up": """
rebuilt = tamis.build(range(100_010)).contains_many(absent)
assert (first & rebuilt).sum() > first.sum() / 2
""",
}


@pytest.mark.parametrize("title", RECIPES | CLAIMS)
def test_a_recipe_runs_as_a_program_of_its_own(title, tmp_path):
    program = RECIPES[title] + CLAIMS.get(title, "")
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_stub_matches_the_native_module(tmp_path):
    settings = ROOT / "crates/tamis-py/pyproject.toml"
    command = ["-m", "mypy.stubtest", "tamis._native", "--mypy-config-file", settings]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True)

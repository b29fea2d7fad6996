"""What the tests of both engines share."""

import re
import subprocess
from pathlib import Path

import pytest
from traced import Traced

import tamis
from tamis import _cluster


@pytest.fixture
def failed_steps(tmp_path, monkeypatch):
    """Makes one task of each step fail after doing its work. Returns the steps that have."""

    def fail_once(step, result):
        try:
            (tmp_path / f"{step}.failed").touch(exist_ok=False)
        except FileExistsError:
            return result
        raise RuntimeError(f"a forced failure in {step}")

    # Local classes reach the workers by value.
    class FailingPlan(_cluster.Plan):
        def build_pieces(self, group, merged):
            return fail_once("build_pieces", super().build_pieces(group, merged))

    class FailingJob(_cluster.Job):
        def hash(self, *columns):
            return fail_once("hash", super().hash(*columns))

        def merge(self, index, runs):
            return fail_once("merge", super().merge(index, runs))

        def plan(self, tallies):
            plan = super().plan(tallies)
            assert plan.shard_count == 4
            return FailingPlan(**vars(plan))

    start = _cluster.Job.start
    monkeypatch.setattr(_cluster.Job, "start", lambda *given: FailingJob(**vars(start(*given))))
    return lambda: {path.stem for path in tmp_path.glob("*.failed")}


@pytest.fixture
def evens(tmp_path):
    return Traced(tamis.build(range(0, 1000, 2), fpr=1e-9), tmp_path / "loads")


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    """Runs the one example that imports a module, from today's manual and the last release's."""
    root = Path(__file__).parents[4]
    subprocess.run([root / "scripts/released", root / "target/released"], check=True)

    pages = [root / "docs/python.md", root / "target/released/docs/clusters.md"]

    def example_in(page, module):
        examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
        (example,) = (example for example in examples if f"import {module}" in example)
        return example

    def run(module, **names):
        monkeypatch.chdir(tmp_path)
        for example in {example_in(page, module) for page in pages}:
            exec(example, dict(names))

    return run

"""Files that a release wrote open whole in every later one. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest

VERSION_1 = Path(__file__).with_name("version-1")


@pytest.mark.parametrize("name", ["samples.jsonl", "faulty.jsonl"])
def test_a_canonical_file_opens_whole(opconv, name):
    done = opconv("to-canonical", VERSION_1 / name)
    assert done.returncode == 0
    stored = (VERSION_1 / name).read_text("utf-8")
    assert list(map(json.loads, done.stdout.splitlines())) == list(map(json.loads, stored.splitlines()))


def test_a_baseline_still_excuses_its_findings(opconv, tmp_path):
    repository = shutil.copytree(VERSION_1 / "repository", tmp_path / "repository")
    (repository / ".git").mkdir()
    excused = {entry["rule"] for entry in json.loads((repository / "baseline.json").read_text())["findings"]}

    def rules(*options):
        done = opconv("lint", "--output-format", "json", *options, cwd=repository)
        return {finding["rule"] for finding in json.loads(done.stdout)["findings"]}

    assert len(rules() & excused) > 12
    assert not rules("--baseline", "baseline.json") & excused

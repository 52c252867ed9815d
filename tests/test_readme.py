"""The commands of the READMEs and guides run as written, and the docs link to what exists."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


@pytest.mark.parametrize("page", ["README.md", "docs/pull-requests.md"])
def test_the_commands_run(opconv, samples, tmp_path, page):
    pytest.importorskip("torch")
    shutil.copytree(samples, tmp_path / "samples")
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add -A", "commit -qm start", "update-ref refs/remotes/origin/master HEAD"):
        subprocess.run([*git, *step.split()], check=True)
    (tmp_path / "pr_filelist.txt").write_text("samples/math/add/op_host/add_def.cpp\n")
    listed = commands(page)
    assert len(listed) > 5
    for program, *arguments in listed:
        done = opconv(*arguments)
        assert (program, done.returncode) == ("opconv", 0), (arguments, done.stdout, done.stderr)
        if "-o" in arguments:
            assert (tmp_path / arguments[arguments.index("-o") + 1]).stat().st_size


def test_the_chinese_readme_has_the_same_commands():
    assert commands("README.zh-CN.md") == commands("README.md")


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], path


def test_the_chinese_guide_has_the_same_commands():
    assert commands("docs/pull-requests.zh-CN.md") == commands("docs/pull-requests.md")


@pytest.mark.skipif(sys.platform == "win32", reason="runs a POSIX shell")
def test_the_demo_shows_each_feature(tmp_path):
    pytest.importorskip("torch")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    demo = ["sh", ROOT / "docs/examples/demo.sh", tmp_path / "demo"]
    shown = subprocess.check_output(demo, env={**os.environ, "PATH": path}, encoding="utf-8")
    [finding] = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    for expected in (finding, "removed 1", "ttk_kernel_split_gate_st.csv: ready", "3 of 3", "0 skip"):
        assert expected in shown

"""`opconv run` with real workers, mostly on backends that misbehave and, needing no torch, start quickly."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest
from typer.testing import CliRunner

import opconv
from opconv.cli import application
from opconv.support.errors import OpconvError

ROOT = Path(__file__).parents[3]
MOODY = """
import os, pathlib, sys, time
import numpy as np
import opconv

class Moody(opconv.Backend):
    validates_arguments = True

    def why_not(self, case):
        return "not today" if "unsupported" in case.name else None

    def run(self, case, inputs):
        print("chatter"); print("chatter", file=sys.stderr)
        if "crash" in case.name: os.abort()
        if "quit" in case.name: os._exit(0)
        if "exit" in case.name: sys.exit(0)
        if "raise" in case.name: raise ValueError("dim 9 is out of range")
        if "garbled" in case.name: raise ValueError(chr(0xD800) + " " + chr(0) + chr(27) + chr(0xFFFE))
        if "greedy" in case.name: np.ones(2**33, np.uint8)
        if "hang" in case.name:
            pathlib.Path("hanging").write_text(str(os.getpid()))
            time.sleep(600)
        if "once" in case.name and not os.path.exists("victim"):
            pathlib.Path("victim.tmp").write_text(str(os.getppid())); os.rename("victim.tmp", "victim")
            time.sleep(5)
        return [inputs[0] + inputs[1] + ("wrong" in case.name)]

class Absent(opconv.Backend):
    def __init__(self, argument):
        raise RuntimeError("no device " + argument)
"""


def line(name, size=4, **fields):
    tensor = {
        "kind": "tensor",
        "dtype": "int32",
        "shape": [size],
        "data": {"dist": "uniform", "low": 0, "high": 10**6},
    }
    return json.dumps({"schema": 1, "name": name, "op": "add", "level": "kernel", "inputs": [tensor] * 2, "outputs": [tensor], **fields})  # fmt: skip


class Bench:
    def __init__(self, folder):
        self.folder = folder
        (folder / "moody.py").write_text(MOODY)
        example = ROOT / "docs/examples/backend"
        entry = re.search(r'^tiny = "(.*)"', (example / "pyproject.toml").read_text(), re.MULTILINE)[1]
        (info := folder / "moody-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: moody\nVersion: 1\n")
        (info / "entry_points.txt").write_text(
            f"[opconv.backends]\nmoody = moody:Moody\nabsent = moody:Absent\ntiny = {entry}\n"
        )
        self.paths = [str(ROOT), str(folder), str(shutil.copytree(example, folder / ".example"))]
        self.env = {**os.environ, "PYTHONPATH": os.pathsep.join(self.paths)}

    def write(self, *lines, name="cases.jsonl"):
        (self.folder / name).write_text("\n".join(one if one[0] == "{" else line(one) for one in lines))

    def start(self, *arguments):
        return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], cwd=self.folder, env=self.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)  # fmt: skip

    def begin(self, *options, **choices):
        return self.start("opconv", *command(*options, **choices))

    def run(self, *options, **choices):
        return invoked(command(*options, **choices))

    def wait_for(self, name):
        for _ in range(3000):
            if (self.folder / name).exists() and (text := (self.folder / name).read_text()):
                return text
            time.sleep(0.02)
        raise TimeoutError(name)


def command(*options, backend="moody", path="cases.jsonl", format="json"):
    words = "run", path, "--backend", backend, "--output-format", format, "--jobs", 1, *options
    return list(map(str, words))


def invoked(arguments, stdin=None):
    """The command within this process; only its workers are processes of their own."""
    done = CliRunner().invoke(application(arguments[:1]), arguments, stdin, catch_exceptions=False)
    return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def ended(process):
    out, err = process.communicate(timeout=120)
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def verdicts(done):
    return {result["case"]: result["verdict"] for result in json.loads(done.stdout)["results"]}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setattr("opconv.execute.workers.parent.subprocess", subprocess)  # workers start as for a user
    monkeypatch.chdir(tmp_path)
    for path in bench.paths:
        monkeypatch.syspath_prepend(path)
    return bench


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")
@pytest.mark.parametrize("options", [(), ("--plugins",)])
def test_a_crash_a_hang_or_an_exit_costs_one_case(bench, options):
    (bench.folder / "torch.py").write_text("raise ImportError")  # or --plugins would import it, slowly
    troubles = {"crash": "crashed its process: Aborted", "quit": "status 0", "exit": "SystemExit", "raise": "out of range (moody.py:", "greedy": "out of memory", "hang": "longer than 2 s"}  # fmt: skip
    bench.write(*[name for at, trouble in enumerate(troubles) for name in (trouble, f"after{at}")])
    done = bench.run("--timeout", 2, "--max-bytes", "1MB", *options)
    results = json.loads(done.stdout)["results"]
    assert done.returncode == 1
    assert [result["verdict"] for result in results] == ["error", "pass"] * len(troubles)
    for result, cause in zip(results[::2], troubles.values(), strict=True):
        assert cause in result["reason"]
    assert "chatter" not in done.stdout + done.stderr


def test_an_expected_failure_needs_a_refusal_with_its_message(bench):
    def expecting(name, message=None):
        return line(name, expect={"outcome": "failure", "message": message})

    bench.write(expecting("raise_any"), expecting("raise_pattern", r"dim \d"), expecting("raise_other", "dtype("), expecting("runs"), expecting("crash"), expecting("exit"))  # fmt: skip
    assert verdicts(bench.run()) == {"raise_any": "pass", "raise_pattern": "pass", "raise_other": "fail", "runs": "fail", "crash": "error", "exit": "error"}  # fmt: skip
    assert set(verdicts(bench.run(backend="tiny")).values()) == {"skip"}


def test_a_failure_repeats_alone_and_in_any_shard(bench):
    bench.write(*[f"wrong {n} *'" for n in range(6)])
    whole = json.loads(bench.run("--seed", 7).stdout)["results"]
    reasons = {result["case"]: result["reason"] for result in whole}
    assert len(set(reasons.values())) == 6
    shards = [json.loads(bench.run("--seed", 7, "--shard", f"{n}/2").stdout)["results"] for n in (1, 2)]
    assert [len(shard) for shard in shards] == [3, 3]
    assert {result["case"]: result["reason"] for shard in shards for result in shard} == reasons
    again = invoked(shlex.split(whole[4]["repeat"])[1:])
    assert whole[4]["reason"].split("\n")[1] in again.stdout
    assert again.stdout.endswith("1 case: 0 pass, 1 fail, 0 checked, 0 skip, 0 error\n")


def test_a_sample_is_taken_among_the_cases_that_fit(bench):
    bench.write(*[line(f"huge{n}", 10**15) for n in range(9)], line("off", enabled=False), "a", "b", "c")
    sampled = verdicts(bench.run("--sample", 2))
    assert (len(sampled), set(sampled.values())) == (2, {"pass"})
    nothing = bench.run("--case", "huge*", "--case", "off", format="text")
    assert nothing.returncode == 1
    assert "9 skip: too large" in nothing.stdout
    assert "1 skip: disabled" in nothing.stdout
    assert "no case was run" in nothing.stdout


def test_junit_keeps_names_as_text_and_tells_of_what_was_not_read(bench):
    bench.write("fine <b>&\x1b", "wrong", "unsupported", '{"schema": 1, "name": "torn"')
    done = bench.run(format="junit")
    suite = ElementTree.fromstring(done.stdout)[0]
    assert done.returncode == 1
    assert [(test.get("name"), [child.tag for child in test]) for test in suite] == [("fine <b>&\\x1b", []), ("wrong", ["failure"]), ("unsupported", ["skipped"]), ("complete run", ["error"])]  # fmt: skip
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_keeps_the_results_so_far_and_leaves_no_process(bench):
    bench.write("first", "second", "hang", "never")
    process = bench.begin("-o", "results.json")
    worker = int(bench.wait_for("hanging"))
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert ended(process).returncode == 130
    report = json.loads((bench.folder / "results.json").read_text())
    assert [result["case"] for result in report["results"]] == ["first", "second"]
    assert report["summary"]["interrupted"] is True
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_failure_is_shown_while_its_file_still_runs(bench):
    bench.write("wrong", "hang")
    process = bench.begin(format="text")
    assert process.stdout.readline().startswith("FAIL wrong")
    process.terminate()
    assert ended(process).returncode == 130


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--backend", "absent:3"), "cannot start the backend: RuntimeError: no device 3"),
        (("--backend", "npu"), "unknown backend 'npu'; choose from torch, replay, absent"),
        (("--backend", "replay:missing"), "needs the folder"),
        (("--compare", "roughly"), "unknown comparison"),
        (("--shard", "0/2"), "I from 1 to N"),
        (("--max-bytes", "lots"), "such as"),
        (("--timeout", "nan"), "above 0"),
        (("-o", "cases.jsonl"), "also an input"),
    ],
)
def test_a_run_that_cannot_start_says_why(bench, options, cause):
    bench.write("a")
    with pytest.raises(OpconvError, match=cause):
        bench.run(*options)


def test_without_torch_the_message_names_the_extra(bench, monkeypatch):
    bench.write("a")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(OpconvError, match=re.escape('pip install ".[torch]" in a clone')):
        bench.run(backend="torch")


def test_reports_stay_valid_whatever_a_backend_says(bench):
    bench.write("garbled")
    [result] = msgspec.json.decode(bench.run().stdout)["results"]  # which refuses a lone surrogate
    assert "ValueError: ? \x00\x1b\ufffe" in result["reason"]
    assert "\\ud800 \\x00" in ElementTree.fromstring(bench.run(format="junit").stdout)[0][0][0].text


def test_a_script_without_a_main_guard_runs_the_samples_on_torch(bench, samples):
    (bench.folder / "script.py").write_text(
        f"import json, sys, opconv\nresults = opconv.run({str(samples)!r}, plugins=True, jobs=1).results\n"
        "assert not {'numpy', 'torch'} & set(sys.modules), 'only workers need these'\n"
        "print(json.dumps([(result.path, result.verdict) for result in results]))"
    )
    results = json.loads(ended(bench.start("script")).stdout)
    assert not [pair for pair in results if pair[1] in ("fail", "error")]
    for mark in ("ttk_kernel_", "ttk_aclnn_", "ttk_e2e_", "atk_", "msopst"):
        assert any(mark in path and verdict == "pass" for path, verdict in results), mark


def test_the_example_backend_passes_the_samples(bench, samples):
    done = bench.run(backend="tiny", path=samples)
    results = json.loads(done.stdout)["results"]
    assert done.returncode == 0
    assert {result["op"] for result in results if result["verdict"] == "pass"} == {"add", "minimum", "Less"}
    assert {result["verdict"] for result in results} == {"pass", "checked", "skip"}  # one case is empty


def documented_tls(bench):
    """Makes the key, and takes the settings, from the cluster example in the docs."""
    manual = (ROOT / "docs/run.md").read_text(encoding="utf-8")
    subprocess.run(shlex.split(re.search(r"(?m)^openssl .*", manual)[0]), check=True, capture_output=True)
    return dict(re.findall(r"(?m)^export (DASK_\w+)=(\S+)", manual.replace("$PWD", str(bench.folder))))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.skipif(not shutil.which("openssl"), reason="makes a key with openssl")
def test_a_tls_cluster_gives_the_same_results_though_a_worker_is_killed(bench):
    pytest.importorskip("distributed")
    without_key = bench.env
    bench.env = with_key = without_key | documented_tls(bench)
    for number in range(3):
        bench.write(
            f"a{number}", f"wrong{number}", ["once", "crash", "b"][number], name=f"part{number}.jsonl"
        )
    common = (
        "--host",
        "127.0.0.1",
        "--protocol",
        "tls",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "scheduler.json",
    )
    cluster = [bench.start("distributed.cli.dask_scheduler", "--port", 0, *common)]
    try:
        cluster += [
            bench.start("distributed.cli.dask_worker", "--no-nanny", "--nthreads", 1, *common)
            for _ in range(2)
        ]
        for worker in cluster[1:]:
            assert any("Registered to" in said for said in worker.stderr)
        address = json.loads(bench.wait_for("scheduler.json"))["address"]
        assert address.startswith("tls://127.0.0.1:")
        # Trusting the scheduler is not enough to be let in.
        anonymous = {name: value for name, value in with_key.items() if "CLIENT" not in name}
        for env in (without_key, anonymous):
            bench.env = env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
            refused = ended(bench.begin("--scheduler", address, path="."))
            assert (refused.returncode, "cannot reach the scheduler" in refused.stderr) == (2, True)
        bench.env = with_key
        process = bench.begin("--scheduler", address, path=".")
        victim = int(bench.wait_for("victim"))
        assert victim in [worker.pid for worker in cluster[1:]]
        os.kill(victim, signal.SIGKILL)
        remote = ended(process)
    finally:
        for member in cluster:
            member.kill()
            member.communicate()

    def outcomes(done):
        return [
            (result["case"], result["verdict"], result["reason"])
            for result in json.loads(done.stdout)["results"]
        ]

    assert outcomes(remote) == outcomes(bench.run(path="."))
    assert (verdicts(remote)["once"], verdicts(remote)["crash"]) == ("pass", "error")


def test_a_name_that_matches_nothing_is_an_error_even_beside_one_that_matches(bench):
    bench.write("a", "b")
    with pytest.raises(OpconvError, match=r"no case is named .c\*.$"):
        bench.run("--case", "a", "--case", "c*", "-o", "results.json")
    with pytest.raises(OpconvError, match="no case is named"):
        invoked(["gen-data", "cases.jsonl", "--for", "ttk", "-o", "data", "--case", "a", "--case", "c"])
    with pytest.raises(OpconvError, match="no case is named"):
        opconv.run("cases.jsonl", backend="moody", cases=["a", "c"])
    assert not {"results.json", "data"} & set(os.listdir())  # noqa: PTH208
    for option in (("--shard", "1/2"), ("--sample", 1)):  # each leaves one of the two out
        assert list(verdicts(bench.run("--case", "a", "--case", "b", *option)).values()) == ["pass"]


def test_a_run_that_compared_nothing_is_green_in_no_format(bench):
    bench.write(line("empty", 0), "unsupported")
    text, report, junit = (bench.run(format=format) for format in ("text", "json", "junit"))
    assert [done.returncode for done in (text, report, junit)] == [1, 1, 1]
    assert text.stdout.endswith("1 checked, 1 skip, 0 error; no case was compared\n")
    assert json.loads(report.stdout)["summary"]["ok"] is False
    assert ElementTree.fromstring(junit.stdout).get("errors") == "1"
    findings = opconv.run("cases.jsonl", backend="moody", jobs=1).findings
    assert [finding.rule for finding in findings] == ["nothing-compared"]


def test_on_the_cpu_a_checked_case_is_green(opconv, samples):
    done = opconv("run", samples / "math/add", "--case", "add_int32_empty")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "1 case: 0 pass, 0 fail, 1 checked, 0 skip, 0 error",
    )

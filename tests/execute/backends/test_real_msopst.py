"""Against msOpST's own code, from a checkout of Ascend/msopgen that is only imported from."""

import copy
import re
import sys
from importlib import import_module

import numpy as np
import pytest

from opconv.execute.compare.routing import choose
from opconv.model.case import Case, Compare
from tests.conftest import folder_from


@pytest.fixture
def msopst(monkeypatch):
    monkeypatch.syspath_prepend(folder_from("OPCONV_MSOPGEN", "a checkout of Ascend/msopgen") / "tools")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return lambda name: import_module(f"msopst.st.interface.{name}")


def test_the_same_verdicts(msopst):
    random, passes = np.random.default_rng(0), 0
    for trial in range(2000):
        dtype = ("float16", "float32", "int32")[trial % 3]
        error, fraction = ((0.01, 0.05), (0.001, 0.001), (0.2, 0.1), (0.05, 0.0))[trial % 4]
        expected = (random.normal(0, 1, 200) * 10 ** random.uniform(-3, 3)).astype(dtype)
        wrong = random.random(200) < random.choice([0.005, 0.04, 0.06, 1])
        noise = (
            random.normal(0, 1, 200) * 10 ** random.uniform(-3, -0.3) * (abs(expected) if trial % 5 else 1)
        )
        actual = (expected + wrong * noise).astype(dtype)
        real = msopst("compare_data").CompareData({"case_name": "case"}, [error, fraction], "false", "")
        case = Case(
            "case", "Op", "kernel", compare=Compare("msopst", {"error": error, "bad_fraction": fraction})
        )
        agrees = choose(case, None, 0, dtype, {}).differences(actual, expected) is None
        assert agrees == (real.compare(actual, expected)[0] == "Pass")
        passes += agrees
    assert passes == 1266


def test_the_harness_finds_the_files_of_gen_data(msopst, opconv, samples, tmp_path):
    files = sorted(samples.glob("**/msopst/*.json"))
    assert opconv("gen-data", *files, "--for", "msopst", "-o", "ours", "--plugins").returncode == 0
    for file in files:
        report = msopst("st_report").OpSTReport()
        cases = msopst("case_design").CaseDesign(str(file), "all", report).design()[0]
        msopst("data_generator").DataGenerator(cases, str(tmp_path / "theirs"), False, report).generate()
        for case in cases:
            opened = msopst("acl_op_generator")._get_input_desc(copy.deepcopy(case)).input_file_path
            for name in filter(None, re.findall('"(.*?)"', opened)):
                ours, theirs = (
                    tmp_path / who / case["op"] / f"run/out/{name}.bin" for who in ("ours", "theirs")
                )
                assert ours.stat().st_size == theirs.stat().st_size
    expected = [path.relative_to(tmp_path / "theirs") for path in tmp_path.glob("theirs/**/expect/*")]
    assert expected
    for name in expected:
        assert (tmp_path / "ours" / name).stat().st_size == (tmp_path / "theirs" / name).stat().st_size

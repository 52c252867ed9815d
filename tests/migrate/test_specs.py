"""Written references, called as their tools call them."""

import ast
import importlib.util
import json
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import opconv
from opconv.adapters.verdicts import verdict
from opconv.cli import application
from opconv.cli.convert import Pace
from opconv.execute.compare.routing import choose
from opconv.execute.data.elements import cast
from opconv.migrate.specs.calls import old_standard
from opconv.model.case import Case, Compare, Scalar, Tensor
from opconv.model.data import Constant
from tests.migrate import test_device_calls as blend

torch = pytest.importorskip("torch")

ASSETS = Path("math/pick/tests/assets")
SOURCE = "math/pick/tests/st/aclnnPick/atk_aclnnPick.json"
EXECUTOR = """
import torch_npu
from atk.tasks.api_execute import register
from atk.tasks.api_execute.base_api import BaseApi

@register("pick")
class Pick(BaseApi):
    def init_by_input_data(self, data):
        data.kwargs["index"] = (data.kwargs["index"] + 1) % 3

    def __call__(self, data, with_output=False):
        return data.kwargs["x"][data.kwargs["index"]] * data.kwargs["from"]

@register("evaluates")
class Evaluates(BaseApi):
    def __call__(self, data, with_output=False):
        return eval(self.api_name)
"""


def case(number, acc="default", size=3, **keys):
    inputs = [
        {"name": "x", "type": "tensor", "dtype": "fp32", "shape": [size], "range_values": [1, 2]},
        {"name": "index", "type": "tensor", "dtype": "int64", "shape": [size], "range_values": [0, 99]},
        {"name": "from", "type": "attr", "dtype": "int", "range_values": 2},
    ]
    head = {"id": number, "name": "pick", "aclnn_name": "Pick", "api_type": "pick", "standard": {"acc": acc}}
    return head | {"inputs": inputs} | keys


def files(*cases):
    return {
        "opconv.toml": '[convert.aclnnPick]\noutputs = [{ like = "x" }]',
        "math/pick/op_api/aclnn_pick.h": "aclnnStatus aclnnPickGetWorkspaceSize(const aclTensor* x, const aclTensor* index,"
        " int64_t from, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);",
        "math/pick/tests/st/aclnnPick/executor_aclnnPick.py": EXECUTOR,
        SOURCE: list(cases or [case(0)]),
    }


@pytest.fixture
def load(monkeypatch):
    """A written file, loaded as TTK loads one. The copies of the adapters are forgotten afterwards."""
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def load(path):
        found = importlib.util.spec_from_file_location("written", path)
        module = importlib.util.module_from_spec(found)
        found.loader.exec_module(module)
        return module

    yield load
    for name in [name for name in sys.modules if name.startswith("_opconv_")]:
        del sys.modules[name]


def picked(spec, name="aclnnPick_0", size=3, factor=2):
    x, index = torch.arange(1.0, size + 1), torch.arange(9, 9 + size)
    spec.customize_inputs(x, index, factor, torch.ones(size), testcase_name=name)
    [golden] = spec.golden(x.double(), index, factor, torch.ones(size), testcase_name=name)  # TTK promotes
    return index.tolist(), golden


@pytest.mark.parametrize(
    ("output", "assets"), [(".", ASSETS), ("out", "out" / ASSETS), ("one/t.csv", "one/assets")]
)
def test_a_spec_changes_the_inputs_once_and_calls_the_executor_where_it_lies(migrate, load, output, assets):
    done = migrate(files(), "ttk", output=output)
    assert not done.lost & {"reference", "compare"} and ".csv: ready" in done.said
    index, golden = picked(load(Path(assets, "spec_aclnnPick.py")).ConvertedSpec)
    assert (index, golden.tolist(), golden.dtype) == ([1, 2, 0], [4, 6, 2], torch.float32)
    assert migrate({}, "ttk", output=output).status == 0


def test_a_mirror_works_once_it_is_copied_into_the_repository(migrate, load):
    migrate(files(), "ttk", output="far/away")
    shutil.copytree("far/away", ".", dirs_exist_ok=True)
    shutil.rmtree("far")
    spec = load(ASSETS / "spec_aclnnPick.py").ConvertedSpec
    assert picked(spec, "a_row_added_later", factor=3)[1].tolist() == [6, 9, 3]


def test_each_row_keeps_its_own_tolerance_also_under_a_name_that_two_tables_use(migrate, load):
    loose = {"single_bm": {"type": "high_precision", "fp32_error": 0.1, "fp32_eb": 0.1}}
    migrate(files(case(0), case(1, loose)), "ttk", output=".")
    other = SOURCE.replace("atk_", "arch35_atk_")
    migrate({other: [case(0, loose, size=4)]}, "ttk", source=other, output=".")
    spec = load(ASSETS / "spec_aclnnPick.py").ConvertedSpec

    def passes(name, size):
        golden = picked(spec, name, size)[1]
        return spec.compare(golden * 1.05, golden, compare_context=SimpleNamespace(testcase_name=name))[0][
            "pass"
        ]

    assert [passes("aclnnPick_0", 3), passes("aclnnPick_1", 3), passes("aclnnPick_0", 4)] == [
        False,
        True,
        True,
    ]


def test_equal_bits_become_a_tolerance(migrate, load):
    migrate(files(case(0, "md5")), "ttk", output=".")
    spec = load(ASSETS / "spec_aclnnPick.py").ConvertedSpec
    assert spec.tolerance["float32"] == {"standard": "binary_equal"} and not hasattr(spec, "compare")


def test_a_spec_makes_the_recorded_call_s_tensors_and_draws_its_attributes(migrate, load):
    names = ["draws_factor", "lists_sizes", "transposes", "nulls_bias"]
    done = migrate(
        blend.files([blend.case(*pair) for pair in enumerate(names)]), "ttk", "--plugins", output="."
    )
    spec, biases = load(Path(blend.FOLDER, "tests/assets/spec_aclnnBlend.py")).ConvertedSpec, []
    for row in done.written:
        x, attrs, shape = torch.arange(6.0).reshape(2, 3), row["attributes"], row["tensor_view_shapes"][1]
        bias = None if shape is None else torch.zeros(shape, dtype=getattr(torch, row["tensor_dtypes"][1]))
        arguments = x, bias, attrs["sizesOptional"], attrs["factor"], torch.ones(2, 3), 0
        spec.customize_inputs(*arguments, testcase_name=row["testcase_name"])
        assert torch.equal(
            spec.golden(*arguments, testcase_name=row["testcase_name"])[0], x * attrs["factor"]
        )
        biases.append(shape and bias.tolist())
    assert biases[1:] == [[7, 7, 7], [[0, 3], [1, 4], [2, 5]], None]


def test_an_edited_spec_is_kept_and_an_unedited_one_follows_its_cases(migrate):
    migrate(files(), "ttk", output=".")
    spec = ASSETS / "spec_aclnnPick.py"
    migrate(files(case(0, "md5")), "ttk", output=".")
    assert "binary_equal" in spec.read_text()
    spec.write_text(edited := spec.read_text() + "# mine\n")
    assert "was edited" in migrate(files(), "ttk", output=".").said and spec.read_text() == edited
    migrate({}, "ttk", "--force", output=".")
    assert "# mine" not in spec.read_text()


def test_the_operator_s_own_golden_is_left_to_serve(migrate):
    golden = {str(ASSETS / "golden.py"): '__golden__ = {"aclnn": {"aclnnPick": "f"}}\ndef f(): pass'}
    done = migrate(files() | golden, "ttk")
    assert not Path("out", ASSETS).exists() and ".csv: ready" in done.said
    assert "golden.py takes its place" in done.said and "compare" in done.lost


def test_text_from_a_case_never_runs(migrate, load):
    text = "open('ran', 'w')"
    done = migrate(files(case(0, api_type="evaluates", name=text), case(1, api_type="function", name="torch.save")), "ttk", output=".")  # fmt: skip
    assert "no reference: for 1 of 2 cases" in done.said and "reference" in done.lost
    with pytest.raises(RuntimeError, match="not one of torch's"):
        load(ASSETS / "spec_aclnnPick.py").ConvertedSpec.golden(torch.ones(3), torch.ones(3), 2, None, testcase_name="aclnnPick_0")  # fmt: skip
    assert not Path("ran").exists()


def test_a_table_that_ci_will_not_run_says_why(migrate, monkeypatch):
    monkeypatch.setattr(Pace, "seconds", 0)
    more = {"scripts/ci/ops_st_test.sh": "ttk_kernel", SOURCE.replace("atk_", "arch35_atk_"): [case(1)]}
    done = migrate(files() | more, "ttk", output="math/pick/tests/st/pick.csv")
    [table] = json.loads(Path("report.txt").read_text())["tables"]
    assert (table["status"], table["cases"]) == ("not-run", 2) and "of this name" in table["reason"]
    assert "not run by this repository's CI" in done.said and "converted 1 of 2 files" in done.said


def test_no_assets_are_written_through_a_link(migrate, tmp_path_factory):
    migrate(files(), "ttk")
    ASSETS.symlink_to(elsewhere := tmp_path_factory.mktemp("elsewhere"), target_is_directory=True)
    with pytest.raises(opconv.OpconvError, match="link"):
        opconv.convert("math", to="ttk", output=".")
    assert not [*elsewhere.iterdir(), *Path("math").rglob("*.csv")]


def test_references_follow_in_every_direction_and_run(samples, tmp_path, monkeypatch, load):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "repository"))
    golden = "__golden__ = {'aclnn': {'aclnnSub': 'f'}}\ndef f(self, other, alpha, out, **_):\n    return self - alpha * other"
    Path("math/sub/tests/st/arch35/golden.py").write_text(golden)
    tables = [
        table.path
        for source, to in [
            ("math/sub/tests/st/msopst", "ttk"),
            ("math/minimum/tests/st/aclnnMinimum", "ttk"),
            ("math/minimum/tests/st/aclnnMinimum", "msopst"),
            ("activation/softmax_v2/tests/st/arch35/ttk_kernel_softmax_v2_st.csv", "msopst"),
            ("math/sub/tests/st/arch35/ttk_aclnn_sub_st.csv", "atk"),
        ]
        for table in opconv.convert(source, to=to, output=".").tables
    ]
    results = opconv.run(*tables, plugins=True, jobs=1).results
    assert {one.verdict for one in results} <= {"pass", "checked"} and len({one.path for one in results}) == 5
    assert all(re.search(r" in (spec|expect|executor)_", one.reference) for one in results)
    assert sum(one.verdict == "pass" for one in results) > len(results) / 2
    assert not [one for one in opconv.lint(".") if one.severity == "error"]

    path = max(
        Path("activation").rglob("expect_*.py"),
        key=lambda one: one.with_name(f"_{one.stem}.json").stat().st_size,
    )
    x = {"dtype": "float", "shape": [2], "format": "ND"}
    [y] = load(path).expected(x=x | {"value": np.log(np.float32([1, 3]))}, y=x, axes=[0])
    assert y.dtype == np.float32 and np.allclose(y, [0.25, 0.75])


def test_the_api_takes_cases_and_gives_partial_results(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "repository"))
    cases = opconv.read("math/minimum/tests/st/aclnnMinimum").cases
    stranger = Case("stranger", "aclnnUnknown", "api", source=cases[0].source)
    done = opconv.convert(cases, stranger, to="ttk", output="t.csv")
    assert (done.written, done.refused) == (len(cases), 1) == (len(opconv.read("t.csv").cases), 1)
    assert [one.case for one in done.losses if one.kind == "refused"] == ["stranger"]
    assert opconv.convert(cases, to="ttk", output="u.csv", lossless=True).withheld == len(cases)
    assert not Path("u.csv").exists()

    wrong = Case("wrong", "add", "kernel", (Tensor(dtype="float32", shape=(2,)),) * 2, (Tensor(dtype="float32", shape=(3,)),))  # fmt: skip
    assert "wrong" in {one.case for one in opconv.lint(wrong, ops=["math/add"]) if one.severity == "error"}
    assert [one.verdict for one in opconv.run(cases[0], [wrong], jobs=1).results] == ["pass", "fail"]
    with pytest.raises(TypeError, match="one by one"):
        opconv.lint(["math"])


def test_run_says_when_only_a_built_in_reference_served(samples):
    done = CliRunner().invoke(application(["run"]), ["run", str(samples / "math/add"), "--jobs", "1"])
    assert "3 cases (add) used a built-in reference" in done.stderr


METHODS = [
    "atk_default",
    "single_bm",
    "equal",
    "md5",
    "stand_quantize",
    "double_benchmark",
    "random_bm",
    "msopst",
]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8", "int64", "complex64"])
def test_a_written_comparison_agrees_with_that_of_run(name, dtype):
    if name == "random_bm" and dtype == "complex64":
        return
    stated = Case("a", "a", "api", outputs=(Tensor(dtype=dtype, shape=()),), compare=Compare(name))
    rule = old_standard(SimpleNamespace(bound=SimpleNamespace(stated=stated), meant=stated))[0][dtype]
    method, generator, seen = choose(stated, None, 0, dtype, {}), np.random.default_rng(0), set()
    golden = cast(generator.uniform(-9, 9, 1000), dtype if "float" not in dtype else "float32")
    for error in (0, *4.0 ** np.arange(-11, 4), np.inf * ("int" not in dtype) or 0):
        for share in (0.004, 0.03, 1):
            actual = cast(golden + np.where(generator.random(1000) < share, error, 0), dtype)
            seen.add(due := method.differences(actual, golden) is None)
            assert verdict(actual, golden, None, rule)["pass"] == due, (error, share)
    assert seen == {True, False}


def test_the_adapters_need_nothing_else_of_opconv():
    for path in Path(opconv.__file__).with_name("adapters").glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"), feature_version=(3, 9))))
        names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        names += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
        others = {name.partition(".")[0] for name in names if not name.startswith("opconv.adapters.")}
        assert others - sys.stdlib_module_names <= {"numpy", "torch"}


def test_a_row_draws_from_the_old_range_what_the_spec_then_scales(migrate, load):
    scaling = EXECUTOR.replace('data.kwargs["index"] = (', 'data.kwargs["x"] = data.kwargs["x"] / 8\n        data.kwargs["index"] = (')  # fmt: skip
    done = migrate(files() | {SOURCE.replace("atk_", "executor_").replace("json", "py"): scaling.replace("/ 8", "/ torch.tensor(8)").replace("torch_npu", "torch")}, "ttk", "--plugins", output=".")  # fmt: skip
    assert done.written[0]["input_data_ranges"][0] == (1, 2)
    assert picked(load(ASSETS / "spec_aclnnPick.py").ConvertedSpec)[1].tolist() == [0.5, 0.75, 0.25]


def test_a_scalar_is_written_as_a_number_that_its_dtype_holds(samples, tmp_path):
    [case] = opconv.read(samples / "math/sub/tests/st/aclnnSub").cases
    alphas = [Scalar("alpha", "float32", Constant("inf")), Scalar("alpha", "uint8", Constant(-1))]
    cases = [replace(case, inputs=(*case.inputs[:2], alpha)) for alpha in alphas]
    opconv.write(cases, tmp_path / "t.csv", to="ttk")
    assert re.findall(r"{'alpha': (.*?)}", (tmp_path / "t.csv").read_text()) == ["inf", "0"]

import json
from textwrap import indent

import pytest

import opconv
from opconv.project.plugins.executors import CallChanges, call_changes
from opconv.project.plugins.finding import Surroundings, syntax_tree, undefined_names

HOOK = "def init_by_input_data(self, data):\n"
BUILT = HOOK + "  args, outs = super().init_by_input_data(data)\n  {}\n  return args, outs"
ANY = CallChanges(any_argument=True)


def changes(folder, body, base="BaseApi", before="", **keys):
    inputs = [
        {"name": "x", "type": "tensor", "dtype": "fp32", "shape": [2], "range_values": [0, 1]},
        {"name": "dim", "type": "attr", "dtype": "int", "range_values": 0},
    ]
    keys = keys or {"api_type" if base == "BaseApi" else "aclnn_api_type": "mine"}
    path = folder / "atk_aclnnX.json"
    path.write_text(json.dumps([{"id": 0, "name": "torch.abs", "aclnn_name": "X", "inputs": inputs, **keys}]))
    name = "aclnn_function" if "api" in keys else "mine"
    source = f"{before}\n@register({name!r})\nclass Mine({base}):\n{indent(body, '  ')}\n"
    (folder / "executor_aclnnX.py").write_text(source)
    return call_changes(Surroundings(path, folder), opconv.read(path).cases[0])


def only(*names):
    return CallChanges(arguments=frozenset(names))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("self.x = data.kwargs['x'].float(); print(data.kwargs)", CallChanges()),
        ("if self.device == 'cpu': data.kwargs['dim'] = 1", CallChanges()),
        ("if self.device not in ('npu', 'pyaclnn') and flag: data.kwargs.clear()", CallChanges()),
        ("if self.device != 'cpu': return\n  data.kwargs['dim'] = 1", CallChanges()),
        ("data.kwargs['x'] = data.kwargs['x'].to(device).npu()", CallChanges()),
        ("data.kwargs['dim'] = ctypes.c_int64(data.kwargs['dim'])", CallChanges()),
        ("x = data.kwargs['x']; x[x < 0] = 0", CallChanges(values=frozenset("x"))),
        ("data.kwargs['x'] = data.kwargs['x'].abs() + 1", CallChanges(values=frozenset("x"))),
        (
            "for one in data.kwargs.values(): one.zero_()",
            CallChanges(frozenset(["dim"]), values=frozenset("x")),
        ),
        ("data.kwargs['dim'] = data.kwargs['dim'] % 2", only("dim")),
        ("if self.device == 'cpu' or flag: data.kwargs['dim'] = 1", only("dim")),
        ("data.kwargs['x'] = data.kwargs['x'].to(torch.half)", only("x")),
        ("data.kwargs['x'].transpose_(0, 1)", only("x")),
        ("given = data.kwargs; given.pop('dim')", only("dim")),
        ("self.drop(data)\ndef drop(self, given): del given.kwargs['dim']", only("dim")),
        ("data.kwargs = {}", ANY),
        ("data.args.append(1)", ANY),
        ("imported_helper(data)", ANY),
        ("self.task_result.output_info_list[0].dtype = 'torch.int8'", CallChanges(outputs=True)),
    ],
)
def test_what_the_reference_class_may_change(tmp_path, line, expected):
    assert changes(tmp_path, f"{HOOK}  {line}") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("self.flag = args[1].value", CallChanges()),
        ("args.pop(); outs[:] = [args[0]]", CallChanges()),
        ("args.pop(); args.pop()", ANY),
        ("args[0], args[1] = args[1], args[0]", ANY),
        ("args = [1]", ANY),
    ],
)
def test_what_the_device_class_may_change(tmp_path, line, expected):
    assert changes(tmp_path, BUILT.format(line), "AclnnBaseApi") == expected


def test_a_file_may_replace_the_default_device_class(tmp_path):
    assert changes(tmp_path, BUILT.format("args.reverse()"), "AclnnBaseApi", api="pytorch") == ANY


@pytest.mark.parametrize(("name", "formats"), [("ND", False), ("NCHW", True)])
def test_a_format_hook_counts_unless_it_says_nd(tmp_path, name, formats):
    before = f"class Base(BaseApi):\n  def get_format(self, data): return AclFormat.ACL_FORMAT_{name}"
    assert changes(tmp_path, "pass", "Base", before, api_type="mine") == CallChanges(formats=formats)


def test_what_cannot_be_read_may_change_anything(tmp_path):
    assert changes(tmp_path, "pass", "FromElsewhere", api_type="mine").any_argument


def test_an_executor_that_is_not_there_is_named(tmp_path):
    assert changes(tmp_path, "pass", aclnn_api_type="other") == CallChanges(missing=("other",))


def test_a_registered_name_that_is_not_defined(tmp_path):
    path = tmp_path / "golden.py"
    path.write_text("__golden__ = {'kernel': {'a': 'there', 'b': 'gone'}}\ndef there(): pass")
    assert [one.name for one in undefined_names(path)] == ["gone"]
    path.write_text("def broken(:")
    assert syntax_tree(path).lineno == 1

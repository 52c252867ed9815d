"""Lint on an operator that opconv has no table for, so that only its own code can judge a case."""

import json
import subprocess
import sys

import pytest

from tests.project.test_gates import Repository
from tests.validators.builders import atk_case, atk_entry, msopst_entry, table
from tests.validators.test_adoption import commit, git

FOLDER = "act/stretch"
TABLE = f"{FOLDER}/tests/st/ttk_kernel_stretch_st.csv"
SUITE = f"{FOLDER}/tests/st/aclnnStretch/atk_aclnnStretch.json"
EXECUTOR = f"{FOLDER}/tests/st/aclnnStretch/executor_aclnnStretch.py"
TILING = f"{FOLDER}/op_host/stretch_tiling.cpp"
API_SOURCE = f"{FOLDER}/op_api/aclnn_stretch.cpp"
GOLDEN = f"{FOLDER}/tests/assets/golden.py"
LIMITS = "common/inc/limits/stretch_limits.h"
HEAD = (
    "aclnnStatus aclnnStretchGetWorkspaceSize(const aclTensor* self, int8_t times, aclTensor* out, "
    "uint64_t* workspaceSize, aclOpExecutor** executor)"
)
SOURCES = {
    f"{FOLDER}/op_host/stretch_def.cpp": """
class Stretch : public OpDef {
public:
    explicit Stretch(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Attr("times").AttrType(OPTIONAL).Int(2);
        this->AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Stretch);""",
    LIMITS: "constexpr int64_t MOST_TIMES = 4;",
    TILING: """#include "limits/stretch_limits.h"
static ge::graphStatus Tile(gert::TilingContext* c) {
    int64_t times = *c->GetAttrs()->GetInt(0);
    if (times > MOST_TIMES) { OP_LOGE(c, "times is %ld, which is too many", times); return ge::GRAPH_FAILED; }
    if (c->GetInputDesc(0)->GetDataType() != ge::DT_FLOAT) { OP_LOGE(c, "bad dtype"); return ge::GRAPH_FAILED; }
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Stretch).Tiling(Tile);""",
    f"{FOLDER}/op_host/stretch_infershape.cpp": """
static ge::graphStatus Infer(gert::InferShapeContext* c) {
    *c->GetOutputShape(0) = *c->GetInputShape(0);
    c->GetOutputShape(0)->SetDim(0, c->GetInputShape(0)->GetDim(0) * *c->GetAttrs()->GetInt(0));
    return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Stretch).InferShape(Infer);""",
    f"{FOLDER}/op_api/aclnn_stretch.h": f"{HEAD};",
    API_SOURCE: f"""{HEAD} {{
    OP_CHECK_MAX_DIM(self, 2, return ACLNN_ERR_PARAM_INVALID);
    CHECK_COND(times > 0, ACLNN_ERR_PARAM_INVALID, "times must be positive");
    return ACLNN_SUCCESS;
}}""",
}
REFUSED = "refused-by-operator"


def row(name="one", times=2, output=None, dtype="float32", **cells):
    return {
        "testcase_name": name,
        "op_name": "stretch",
        "input_shapes": ((3, 5),),
        "input_dtypes": (dtype,),
        "output_shapes": (output or (3 * times, 5),),
        "output_dtypes": ("float32",),
        "attributes": {"times": times},
    } | cells


def call(id=0, shape=(3, 5), times=2, word="int", **keys):
    entries = atk_entry("self", shape=shape), atk_entry("times", "attr", word, values=times)
    return atk_case(id, *entries, api="Stretch", **keys)


def executor(statement):
    return (
        "@register('own')\nclass Own(BaseApi):\n    def init_by_input_data(self, input_data):\n"
        f"        {statement}\n"
    )


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init")
    commit(tmp_path, SOURCES)
    return Repository(tmp_path)


def found(repo, files, *arguments):
    repo.write(files)
    return json.loads(repo.run("lint", "--output-format", "json", *arguments).stdout)["findings"]


def rules(repo, files, *arguments):
    return [(one["rule"], one["severity"]) for one in found(repo, files, *arguments)]


def test_a_refusal_has_the_authors_words_and_its_place_only_in_the_help(repo):
    [finding] = found(repo, {TABLE: table(row(), row("many", 5))})
    assert (finding["rule"], finding["severity"], finding["case"]) == (REFUSED, "error", "many")
    assert finding["message"] == "Stretch refuses the case: times is 5, which is too many"
    assert finding["help"] == "see op_host/stretch_tiling.cpp, line 4, where times is 5, MOST_TIMES is 4"


def test_a_disabled_case_gets_a_warning(repo):
    assert rules(repo, {TABLE: table(row(times=5, is_enabled=False))}) == [(REFUSED, "warning")]


def test_one_fault_is_reported_once_and_two_are_both_reported(repo):
    assert rules(repo, {TABLE: table(row(dtype="int8"))}) == [("undeclared-dtype", "error")]
    assert rules(repo, {}, "--ignore", "undeclared-*,not-as-declared") == [(REFUSED, "error")]
    both = rules(repo, {TABLE: table(row(times=5, dtype="int8"))})
    assert both == [(REFUSED, "error"), ("undeclared-dtype", "error")]


def test_infershape_gives_a_warning_and_a_fix(repo):
    rows = row("short", output=(5, 5)), row("same_count", 4, output=(5, 12))
    [finding] = found(repo, {TABLE: table(*rows)})
    assert (finding["rule"], finding["severity"], finding["case"]) == ("output-shape", "warning", "short")
    repo.run("lint", "--fix", "--unsafe-fixes")
    assert (repo.path / TABLE).read_text() == table(row("short", output=(6, 5)), rows[1])


def test_an_api_case_is_refused_unless_it_expects_that(repo):
    cases = [call(0), call(1, times=0), call(2, shape=(1, 2, 3), expected_error_msg="too many axes")]
    [finding] = found(repo, {SUITE: cases})
    assert (finding["severity"], finding["case"]) == ("error", "aclnnStretch_1")
    assert finding["message"] == "aclnnStretch refuses the case: times must be positive"


@pytest.mark.parametrize(
    ("statement", "refused"),
    [
        ("pass", ["aclnnStretch_0", "aclnnStretch_1"]),
        ("input_data.kwargs['times'] = 1", ["aclnnStretch_1"]),
        ("input_data.kwargs['self'] = input_data.kwargs['self'][0]", ["aclnnStretch_0"]),
        ("input_data.kwargs['other'] = 1", []),
        ("rework(input_data)", []),
    ],
)
def test_what_an_executor_may_change_is_not_judged(repo, statement, refused):
    cases = [call(0, times=0, api_type="own"), call(1, shape=(1, 2, 3), api_type="own")]
    findings = found(repo, {SUITE: cases, EXECUTOR: executor(statement)}, "--select", REFUSED)
    assert [one["case"] for one in findings] == refused


def test_the_summary_counts_what_was_not_judged_and_verbose_says_why(repo):
    repo.write({SUITE: [call(0, api_type="own"), call(1, times=3, api_type="own")], TABLE: table(row())})
    assert json.loads(repo.run("lint", "--output-format", "json").stdout)["summary"]["not_judged"] == 2
    assert "could not judge 2 of them" in (plain := repo.run("lint").stderr)
    why = f"{SUITE}: 2 cases not judged: the case's executor was not found"
    assert why in repo.run("lint", "--verbose").stderr
    assert why not in plain


def test_a_value_is_held_to_its_types(repo):
    cases = [call(0), call(1, times=3), call(2, times=300), call(3, times=70_000, word="int16")]
    findings = found(repo, {SUITE: cases}, "--ignore", REFUSED)
    assert [(one["case"][-1], one["message"]) for one in findings] == [
        ("2", "the value 300 does not fit int8"),
        ("3", "times is typed int16 here, but int64 in most cases"),
        ("3", "the value 70000 does not fit int16"),
        ("3", "the value 70000 does not fit int8"),
    ]


def test_a_case_that_fits_no_parameters_gets_a_note(repo):
    case = call(api_type="own")
    case["inputs"].insert(1, atk_entry("helper"))
    files = {SUITE: [case], EXECUTOR: executor("del input_data.kwargs['helper']")}
    assert rules(repo, files) == [("not-as-declared", "note")]


@pytest.mark.parametrize(
    ("golden", "expected"),
    [
        ("def f(x): ...", []),
        ("from other import f", []),
        ("def g(x): ...", [("broken-plugin", GOLDEN, None)]),
        ("<<<<<<< ours\ndef f(x): ...", [("broken-plugin", GOLDEN, 2)]),
    ],
)
def test_a_broken_golden_is_reported_once_in_its_own_file(repo, golden, expected):
    tables = {TABLE: table(row()), TABLE.replace("_st.", "_more."): table(row("other", 3))}
    findings = found(repo, tables | {GOLDEN: "__golden__ = {'kernel': {'stretch': 'f'}}\n" + golden})
    assert [(one["rule"], one["path"], one["line"]) for one in findings] == expected


def test_plugins_that_nothing_registers(repo):
    golden = "__golden__ = {'aclnn': {'aclnnStretch': 'f'}}\ndef f(x): ..."
    files = {TABLE: table(row(), row("two", 3)), GOLDEN: golden}
    files |= {SUITE: [call(api_type="owm")], EXECUTOR: executor("pass")}
    assert [(one["rule"], one["path"], one["help"]) for one in found(repo, files)] == [
        ("unregistered-plugin", SUITE, "did you mean own?"),
        ("unregistered-plugin", TABLE, 'add it to `__golden__["kernel"]` in tests/assets'),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x, y, axis): ...",
        "def f(x, y, axis, mode=1): ...",
        "def f(x, **rest): ...",
        "def f(x, y): ...",
        "def f(x, y, axis, *, mode): ...",
        "def f(x, /, y, axis): ...",
        "def f(x, y, axis): ...\ndef f(x): ...",
        "def g(x, y, axis): ...",
        "def g(x, y, axis): ...\nf = g",
    ],
)
def test_an_expectation_function_is_reported_just_when_python_cannot_call_it(repo, source):
    entry = msopst_entry(attr=[{"name": "axis", "type": "int", "value": 0}])
    entry["input_desc"][0]["name"], entry["output_desc"][0]["name"] = "x", "y"
    files = {"st/Abs_case.json": [entry | {"calc_expect_func_file": "want.py:f"}], "st/want.py": source}
    try:
        exec(f"{source}\nf(x=1, y=2, axis=0)", {})
        expected = []
    except (TypeError, NameError):
        expected = [("expectation-function", "error")]
    assert rules(repo, files, "--select", "expectation-function") == expected


@pytest.mark.parametrize(
    ("name", "old", "new", "path"),
    [
        (TILING, "times > MOST_TIMES", "times >= MOST_TIMES", TABLE),
        (LIMITS, "= 4", "= 3", TABLE),
        (API_SOURCE, "times > 0", "times > 2", SUITE),
    ],
)
def test_since_reports_the_cases_that_edited_code_now_refuses(repo, name, old, new, path):
    repo.commit({TABLE: table(row(times=4)), SUITE: [call()]})
    repo.write({name: SOURCES[name].replace(old, new)})
    assert repo.since() == (1, [(REFUSED, "error", path)])


def test_since_knows_an_old_refusal_that_rests_on_a_shared_header(repo):
    repo.commit({TABLE: table(row(times=5))})
    repo.write({TILING: "\n\n" + SOURCES[TILING], TABLE: table(row("new"), row(times=5))})
    assert repo.since() == (0, [])
    assert repo.lint() == (1, [(REFUSED, "error", TABLE)])


def test_since_knows_an_old_refusal_by_an_api_that_is_defined_next_door(repo):
    repo.commit(
        {API_SOURCE: "", "act/pull/op_api/aclnn_pull.cpp": SOURCES[API_SOURCE], SUITE: [call(times=0)]}
    )
    repo.write({SUITE: [call(times=0), call(1)]})
    assert repo.since() == (0, [])
    assert repo.lint() == (1, [(REFUSED, "error", SUITE)])


def test_since_reports_a_plugin_that_the_change_breaks(repo):
    repo.commit({SUITE: [call(api_type="own")], EXECUTOR: executor("pass")})
    repo.write({EXECUTOR: executor("pass(")})
    assert repo.since() == (1, [("broken-plugin", "error", EXECUTOR)])


def test_no_host_code_is_loaded_when_its_rules_are_ignored(repo):
    repo.write({TABLE: table(row()), SUITE: [call()]})
    script = (
        "import sys, opconv; opconv.lint('.', ignore=['refused-by-operator', 'output-shape']); "
        "print(*(name for name in sys.modules if name.startswith('opconv.operators.host.')))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["opconv.operators.host.answers"]


@pytest.mark.parametrize(("name", "expected"), [("x", [(REFUSED, "error")]), ("other", [])])
def test_an_api_that_is_generated_from_the_definition_is_judged_by_tiling(repo, name, expected):
    (repo.path / API_SOURCE).unlink()
    files = {f"{FOLDER}/op_api/aclnn_stretch.h": f"{HEAD.replace('self', name)};"}
    assert rules(repo, files | {SUITE: [call(0), call(1, times=5)]}) == expected

"""The argument checks of aclnn APIs, on small sources in the style of the real ones."""

import random

import pytest
import torch
from msgspec.structs import replace

from opconv.model.case import Absent, Attr, AttrItem, Case, OperandList, Scalar, Source, Storage, Tensor
from opconv.model.data import Constant, Uniform
from opconv.operators import enums
from opconv.operators.binding.binder import bind
from opconv.operators.declared.catalog import Catalog
from opconv.operators.host.aclnn import dtypes
from opconv.operators.host.aclnn.call import Unknowns
from opconv.operators.host.aclnn.checks import ApiChecks
from opconv.operators.host.answers import Accepted, Refused, Undecided

BINARY = "const aclTensor* self, const aclTensor* other, aclTensor* out"
CHECKS = """
    OP_CHECK_NULL(self, return ACLNN_ERR_PARAM_NULLPTR);
    OP_CHECK_NULL(other, return ACLNN_ERR_PARAM_NULLPTR);
    OP_CHECK_DTYPE_NOT_SUPPORT(out, SUPPORTED, return ACLNN_ERR_PARAM_INVALID);
    OP_CHECK_DTYPE_NOT_SUPPORT(self, SUPPORTED, return ACLNN_ERR_PARAM_INVALID);
    OP_CHECK_DTYPE_NOT_SAME(self, other, return ACLNN_ERR_PARAM_INVALID);
    OP_CHECK_MAX_DIM(self, 3, return ACLNN_ERR_PARAM_INVALID);
    op::Shape common;
    OP_CHECK_BROADCAST_AND_INFER_SHAPE(self, other, common, return ACLNN_ERR_PARAM_INVALID);
    OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(out, common, return ACLNN_ERR_PARAM_INVALID);
    CHECK_COND(!op::IsPrivateFormat(self->GetStorageFormat()), ACLNN_ERR_PARAM_INVALID, "self is private");
"""
SUPPORTED = "static const std::initializer_list<op::DataType> SUPPORTED = {op::DataType::DT_FLOAT, DT_INT32};"


class Api:
    def __init__(self, root, body, parameters=BINARY, before=SUPPORTED, defined_in="mix"):
        (root / "build.sh").touch()
        self.folder = root / "math" / "mix"
        head = f"aclnnStatus aclnnMixGetWorkspaceSize({parameters}, uint64_t* size, aclOpExecutor** executor)"
        self.source = root / "math" / defined_in / "op_api" / "aclnn_mix.cpp"
        for path, text in {
            self.folder / "op_api" / "aclnn_mix.h": f"{head};",
            self.source: f"using namespace op;\n{before}\n{head}\n{{\n"
            "L2_DFX_PHASE_1(aclnnMix, DFX_IN(self), DFX_OUT(out));\nauto unique = CREATE_EXECUTOR();\n"
            "CHECK_RET(unique.get() != nullptr, ACLNN_ERR_INNER_CREATE_EXECUTOR);\n"
            f"{body}\nauto dense = l0op::Contiguous(self, unique.get());\n"
            "return ACLNN_ERR_INNER_NULLPTR;\n}\n",  # which a run that stops in time never reaches
        }.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        self.signature = Catalog().apis(self.folder)[0]
        self.checks = ApiChecks()

    def __call__(self, *inputs, out=None, attrs=(), chip="ascend910b", tool="ttk", **unknown):
        case = Case("one", "aclnnMix", "api", inputs, out and (out,), attrs, source=Source(tool))
        bound = bind(case, self.signature)
        assert bound is not case
        unknowns = Unknowns(**{what: frozenset(names) for what, names in unknown.items()})
        return self.checks.judge(bound, self.signature, self.folder, chip, unknowns)

    def check_at(self, answer):
        assert isinstance(answer, Refused)
        return answer.path.read_text().splitlines()[answer.line - 1]


def tensor(*shape, dtype="float32", **fields):
    return Tensor(dtype=dtype, shape=shape, **fields)


def refusing(condition):
    return f'if ({condition}) {{ OP_LOGE(1, "no"); return ACLNN_ERR_PARAM_INVALID; }}'


def test_a_good_call_passes_and_each_slip_is_refused_at_its_check(tmp_path):
    api, good = Api(tmp_path, CHECKS), tensor(2, 3)
    assert api(good, tensor(3), out=good) == Accepted()
    assert "OP_CHECK_NULL(other" in api.check_at(api(good, Absent(), out=good))
    assert "NOT_SUPPORT(self" in api.check_at(api(tensor(2, 3, dtype="bool"), good, out=good))
    assert "NOT_SAME" in api.check_at(api(good, tensor(3, dtype="int32"), out=good))
    assert "MAX_DIM" in api.check_at(api(tensor(1, 1, 2, 3), good, out=good))
    assert "BROADCAST" in api.check_at(api(good, tensor(4), out=good))
    assert api(good, tensor(3), out=tensor(3, 2)).message == "out has the shape [3, 2], not [2, 3]"
    blocked = tensor(2, 3, storage=Storage("FRACTAL_NZ", (1, 1, 16, 16)))
    assert api(blocked, good, out=good).message == "self is private"


def test_a_refusal_has_the_authors_message_and_the_values(tmp_path):
    helper = """static bool CheckAxis(const aclTensor* x, int64_t dim) {
        int64_t rank = x->GetViewShape().GetDimNum();
        if (dim < -rank || dim >= rank) {
            OP_LOGE(ACLNN_ERR_PARAM_INVALID, "No axis %ld in %s.", dim, ToString(x->GetViewShape()).GetString());
            return false;
        }
        return true;
    }"""
    body = "CHECK_RET(CheckAxis(self, dim), ACLNN_ERR_PARAM_INVALID);"
    api = Api(tmp_path, body, "const aclTensor* self, int64_t dim, aclTensor* out", helper)
    answer = api(tensor(2, 3), attrs=(Attr(name="dim", type="int", value=2),))
    assert (answer.path, answer.line) == (api.source.resolve(), 5)
    assert answer.message == "No axis 2 in [2, 3]."
    assert answer.values == (("dim", "2"), ("rank", "2"))
    assert api(tensor(2, 3), attrs=(Attr(name="dim", type="int", value=-2),)) == Accepted()
    drawn = Attr(name="dim", type="int", data=Uniform(1, 9))
    assert not api(tensor(2, 3), attrs=(drawn,)).complete
    assert not api(tensor(2), attrs=(Attr(name="dim", type="int", value=2),), values=["dim"]).complete


def test_an_output_that_is_not_stated_is_no_ground_and_hides_none(tmp_path):
    api = Api(tmp_path, CHECKS)
    assert api(tensor(2, 3), tensor(3), tool="atk") == Accepted("the dtype of out is not known")
    assert "BROADCAST" in api.check_at(api(tensor(2, 3), tensor(4), tool="atk"))


def test_what_the_caller_marks_as_unknown_is_no_ground(tmp_path):
    api, good = Api(tmp_path, CHECKS), tensor(2, 3)
    assert isinstance(api(good, Absent(), out=good, arguments=["other"]), Accepted)
    assert isinstance(api(tensor(2, 3, format="NC1HWC0"), good, out=good, formats=["self"]), Accepted)
    assert isinstance(api(good, tensor(4), out=good, formats=["self", "other"]), Refused)


@pytest.mark.parametrize(
    ("condition", "given"),
    [
        ("self->GetStorageShape().GetDimNum() == 2", tensor(2, 3)),
        ("IsContiguous(self) && self->GetViewStrides()[0] == 3", tensor(2, 3)),
        ("self->GetViewFormat() != Format::FORMAT_ND", tensor(2, 3, format="NC")),
        ("self->GetViewShape().GetDimNum() == 1", tensor(0)),
    ],
)
def test_what_atk_leaves_open_is_unknown(tmp_path, condition, given):
    api = Api(tmp_path, refusing(condition))
    assert isinstance(api(given, given, tool="ttk"), Refused)
    assert isinstance(api(given, given, tool="atk"), Accepted)


def test_without_a_chip_every_chip_must_refuse(tmp_path):
    before = "static const bool NEWEST = GetCurrentPlatformInfo().GetSocVersion() > SocVersion::ASCEND910_93;"
    body = refusing("!NEWEST || GetCurrentPlatformInfo().GetCurNpuArch() != NpuArch::DAV_3510")
    api, good = Api(tmp_path, body + CHECKS, before=SUPPORTED + before), tensor(2)
    assert api(good, good, out=good, chip="ascend910b").message == "no"
    assert api(good, good, out=good, chip="ascend950") == Accepted()
    assert api(good, good, out=good, chip=None) == Accepted()
    assert isinstance(api(good, good, out=good, chip="ascend999"), Accepted)
    assert "BROADCAST" in api.check_at(api(good, tensor(3), out=good, chip=None))


def test_lists_scalars_arrays_and_dtypes_are_passed(tmp_path):
    parameters = (
        "const aclTensorList* self, const aclScalar* alpha, const aclIntArray* dims, aclDataType dtype, "
        "aclTensor* out"
    )
    body = "\n".join(
        map(
            refusing,
            [
                "self->Size() > 1 && (*self)[1]->IsEmpty()",
                "alpha->ToFloat() < 0",
                "dims == nullptr || (dims->Size() == 2 && (*dims)[0] == dims->GetData()[1])",
                "!CanCast(alpha->GetDataType(), op::ToOpDataType(dtype))",
            ],
        )
    )
    api, one, both = Api(tmp_path, body, parameters), Constant(1), Attr(type="list_int", value=[0, 1])

    def call(size=2, alpha=one, dims=both, dtype="float16"):
        attrs = replace(dims, name="dims"), Attr(name="dtype", type="dtype", value=dtype)
        return api(OperandList(items=(tensor(2), tensor(size))), Scalar(None, "float32", alpha), attrs=attrs)

    assert call() == call(dtype=0) == Accepted()
    assert "IsEmpty" in api.check_at(call(size=0))
    assert "ToFloat" in api.check_at(call(alpha=Constant(-0.5)))
    assert "dims" in api.check_at(call(dims=Attr(type="list_int", value=[1, 1])))
    assert "dims" in api.check_at(call(dims=Attr(type="none", value=None)))
    assert "CanCast" in api.check_at(call(dtype="int8"))
    assert "CanCast" in api.check_at(call(dtype=3))
    assert not call(alpha=Uniform(-2, 2)).complete
    assert not call(dims=Attr(type="list_int", items=(AttrItem(1), AttrItem(data=Uniform(0, 1))))).complete


def test_the_repositorys_macro_wins(tmp_path):
    api = Api(tmp_path, CHECKS, before=f'#include "op_api/checks.h"\n{SUPPORTED}')
    header = tmp_path / "common" / "inc" / "op_api" / "checks.h"
    header.parent.mkdir(parents=True)
    header.write_text("#define OP_CHECK_MAX_DIM(tensor, most, leave)\n")
    deep = tensor(1, 1, 2, 3)
    assert api(deep, deep, out=deep) == Accepted()


@pytest.mark.parametrize(
    "change",
    [
        "Relabel(self);",
        "const_cast<aclTensor*>(self)->SetStorageFormat(Format::FORMAT_ND);",
        "self = unique->ConvertToTensor(1);",
    ],
)
def test_a_tensor_that_the_code_changes_is_not_judged_as_it_was(tmp_path, change):
    api = Api(tmp_path, change + refusing("self->GetStorageFormat() != FORMAT_ND"))
    assert isinstance(api(tensor(2, 3, format="NC"), tensor(1)), Accepted)


def test_a_shape_that_the_code_edits_is_a_copy(tmp_path):
    body = "auto shape = self->GetViewShape(); shape[0] = 1; shape.AppendDim(self->GetViewShape().GetDim(0));"
    api = Api(tmp_path, body + refusing("shape != out->GetViewShape()"))
    assert api(tensor(2, 3), tensor(1), out=tensor(1, 3, 2)) == Accepted()
    assert isinstance(api(tensor(2, 3), tensor(1), out=tensor(1, 3, 1)), Refused)


def test_an_api_is_found_beside_its_operator_and_may_be_missing(tmp_path):
    api = Api(tmp_path, CHECKS, defined_in="blend")
    assert api(tensor(2), tensor(3)).path == api.source.resolve()
    api.source.unlink()
    api.checks = ApiChecks()
    assert "no source defines aclnnMixGetWorkspaceSize" in api(tensor(2), tensor(3)).reason


@pytest.mark.parametrize("body", ["while (true) {}", "if (self ==) {", "other->GetViewShape();"])
def test_code_that_cannot_be_followed_is_undecided(tmp_path, body):
    assert isinstance(Api(tmp_path, body)(tensor(2), Absent()), Undecided)


def test_remembered_answers_are_those_of_the_rules_themselves(tmp_path):
    api, draw, accepted = Api(tmp_path, CHECKS), random.Random(1), 0
    for _ in range(1500):
        first, second, out = (
            tensor(*draw.choices([1, 2], k=draw.choice([0, 1, 2, 2, 4])), dtype=dtype)
            for dtype in draw.choices(["float32", "int32", "bool"], [8, 1, 1], k=3)
        )
        good = "bool" not in (first.dtype, out.dtype) and first.dtype == second.dtype and len(first.shape) < 4
        good = good and torch.broadcast_shapes(first.shape, second.shape) == out.shape
        answer = api(first, second, out=out)
        assert isinstance(answer, Accepted if good else Refused)
        assert good or not answer.message.startswith("out has") or str(list(out.shape)) in answer.message
        accepted += good
    assert accepted > 50


def test_calls_that_differ_in_nothing_that_is_read_share_one_evaluation(tmp_path):
    api = Api(tmp_path, CHECKS)
    given = [tensor(2), tensor(5, 7), tensor(1, 2, 9, dtype="int32")]
    assert len({id(api(one, one, out=one)) for one in given}) == 1


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_promotion_and_casting_agree_with_torch():
    names = (
        "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex32 complex64 complex128"
    )
    codes = {getattr(torch, name): enums.data_type(name) for name in names.split()}
    for first, one in codes.items():
        for second, other in codes.items():
            assert dtypes.promote(one, other) == codes[torch.promote_types(first, second)]
            assert dtypes.can_cast(one, other) == torch.can_cast(first, second)

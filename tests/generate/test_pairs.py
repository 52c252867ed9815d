"""`--depth pairs` leaves out no accepted pair. The count uses nothing of the generator.

A pair is accepted if some call from a grid of shapes has both cells, and the operator takes that call.
"""

import math
from itertools import combinations, product

import pytest

import opconv
from opconv.coverage.cells import combination_cell, parameter_cells
from opconv.coverage.goals import goals_of
from opconv.coverage.shapes import SIZES, shape_cells
from opconv.coverage.values import SpecialValues
from opconv.model.case import Absent, Attr, Case, OperandList, Source, Tensor, attr_type
from opconv.model.data import Uniform, Values
from opconv.model.dtypes import DTYPES
from opconv.operators.host.answers import Accepted
from opconv.project.cases import Binder
from opconv.project.hits import can_cover, combination_hit, given_by, is_meant_for
from opconv.project.project import Project
from tests.generate.operators import row
from tests.generate.test_own_code import FOLDER, blend

CHIP = "ascend950"
MOST_CASES = 200
ENDS = [(0,), (6,), (32,), (1000,), (1001,), (4096,), (300_001,), (320_000,)]
ENDS += [
    (0, 32),
    (2, 32),
    (3, 6),
    (32, 2),
    (64, 64),
    (64, 34),
    (63, 34),
    (1024, 320),
    (1024, 322),
    (1023, 322),
]
SHAPES = [(), *(((1,) * rank + end)[-rank:] for rank in range(1, 9) for end in ENDS if len(end) <= rank)]


class Constant(list):
    """The value of a constant input, in place of a shape."""


def last(shape):
    return shape[-1:]


def kept(shape):
    return (*shape[:-1], 1)


def alike(count, **attrs):
    return lambda s: [([s] * count, [s], attrs)]


def broadcasting(count):
    return lambda s: [([s] * count, [s], {}), ([s] * (count - 1) + [kept(s) if s else s], [s], {})]


def reducing(s):
    for keep, noop in product((False, True), repeat=2) if s else ():
        yield (
            [s, Constant([-1])],
            [kept(s) if keep else s[:-1]],
            {"keep_dims": keep, "noop_with_empty_axes": noop},
        )


def scanning(s):
    for exclusive, reverse in product((False, True), repeat=2) if s else ():
        yield [s, Constant([-1])], [s], {"exclusive": exclusive, "reverse": reverse}


def each(name, values, inputs, outputs):
    return lambda s: [(inputs(s), outputs(s), {name: value}) for value in values if s]


def weighted(s):
    for weight, reduction in product((None, s), ("mean", "none")):
        yield [s, s, weight], [s if reduction == "none" else ()], {"reduction": reduction}


# For a main shape, the calls: the shapes of the inputs and of the outputs, and the attributes.
REAL = {
    "ops-math/math/abs": alike(1),
    "ops-math/math/add": broadcasting(2),
    "ops-math/math/equal": broadcasting(2),
    "ops-math/math/bitwise_and": broadcasting(2),
    "ops-math/math/select_v2": broadcasting(3),
    "ops-math/math/is_finite": alike(1),
    "ops-math/math/assign_add": lambda s: [([s, s], [s], {"use_locking": one}) for one in (False, True)],
    "ops-math/math/reduce_sum": reducing,
    "ops-math/math/cumsum": scanning,
    "ops-math/conversion/triu": each("diagonal", (0, 1), lambda s: [s], lambda s: [s]),
    "ops-math/conversion/masked_fill": lambda s: [([s, s, (1,)], [s], {})],
    "ops-nn/activation/leaky_relu": each("negative_slope", (0.0, 0.5), lambda s: [s], lambda s: [s]),
    "ops-nn/activation/fast_gelu_grad": alike(2),
    "ops-nn/activation/log_softmax_grad": each("axis", ([-1], [0]), lambda s: [s, s], lambda s: [s]),
    "ops-nn/activation/swi_glu": lambda s: (
        [([s], [(*s[:-1], s[-1] // 2)], {})] if s and s[-1] % 2 == 0 else []
    ),
    "ops-nn/norm/rms_norm": each("epsilon", (1e-6, 1e-3), lambda s: [s, last(s)], lambda s: [s, kept(s)]),
    "ops-nn/loss/binary_cross_entropy": weighted,
    "ops-nn/foreach/foreach_abs": lambda s: [([[s] * n], [[s] * n], {}) for n in (1, 2, 9)],
    "ops-nn/optim/apply_gradient_descent": lambda s: [([s, (1,), s], [s], {})],
    "ops-nn/pooling/adaptive_avg_pool2d": each(
        "output_size", ([1, 1],), lambda s: [s], lambda s: [(*s[:-2], 1, 1)]
    ),
}


def operand(parameter, dtype, shape):
    if shape is None:
        return Absent(parameter.name)
    if isinstance(shape, Constant):
        return Tensor(parameter.name, dtype=dtype, shape=(1,), data=Values(list(shape)), const=True)
    if isinstance(shape, list):
        return OperandList(parameter.name, items=tuple(Tensor(dtype=dtype, shape=one) for one in shape))
    return Tensor(parameter.name, dtype=dtype, shape=shape)


def special_cells(case):
    """Checks do not see data, so a call that has elements may hold any value of its inputs' dtypes."""
    cells = set()
    for one in (item for x in case.inputs for item in getattr(x, "items", [x]) if type(item) is Tensor):
        if not one.const and math.prod(one.shape) and (dtype := DTYPES[one.dtype]).kind != "bool":
            for value in ("nan", "inf", "-inf", -0.0, dtype.low, dtype.high):
                if dtype.kind != "int" or value in (dtype.low, dtype.high):
                    probe = Tensor(dtype=one.dtype, shape=(64,), data=Uniform(1, 2, include=(value,)))
                    cells.update(SpecialValues()(Case("probe", "Any", "kernel", (probe,))))
    return cells


def pairs_of(cells):
    """The one large case is not paired, and a value is paired only with other aspects."""
    return {(a, b) for a, b in combinations(sorted(cells - {SIZES[-1]}), 2) if not a[0] == b[0] == "value"}


def count(repository, folder, calls, takes=None):
    """The new cases, the pairs that the suite covers, and the accepted pairs that it does not."""
    done = repository.command(
        "fill", str(folder), "--chip", CHIP, "--depth=pairs", "--jobs=1", "-o", "new.jsonl"
    )
    assert done.exit_code == 0, done.stderr
    project = Project.here()
    signature = project.catalog.definitions(folder)[0].signature.on(CHIP)
    goals, bind = goals_of(signature), Binder(project.catalog)
    new = opconv.read("new.jsonl").cases
    old = [case for source in project.find([folder]) if (file := project.read(source)) for case in file.cases]

    def cells_of(case):
        return {*parameter_cells(case, signature), *shape_cells(case)} & set(goals.others)

    covered = set()
    for bound in map(bind, old + new):
        place = combination_hit(given_by(bound), signature)
        if place is not None and can_cover(bound.case) and is_meant_for(bound, CHIP):
            covered |= pairs_of({goals.declared[place], *cells_of(bound.case), *SpecialValues()(bound.case)})

    source = Source("ttk", str(folder / "tests/st/arch35/grid.csv"))
    takes = takes or (lambda case: isinstance(project.own_code.judge(bind(case)), Accepted))
    missing, specials = {}, {}
    for combination, shape in product(signature.combinations, SHAPES):
        if any(format != "ND" for _, format in combination):
            continue
        for inputs, outputs, attrs in calls(shape):
            given = [operand(*one) for one in zip(signature.tensors, [d for d, _ in combination], inputs + outputs, strict=True)]  # fmt: skip
            named = tuple(
                Attr(name=name, type=attr_type(value), value=value) for name, value in attrs.items()
            )
            sides = tuple(given[: len(inputs)]), tuple(given[len(inputs) :])
            case = Case("grid", signature.op, "kernel", *sides, named, source=source)
            key = combination, math.prod(shape) > 0
            if key not in specials:
                specials[key] = special_cells(case) & set(goals.others)
            cells = {combination_cell(signature, combination), *cells_of(case)}
            cells |= specials[key] if key[1] else set()
            if (gained := pairs_of(cells) - covered - missing.keys()) and takes(case):
                missing |= dict.fromkeys(gained, (inputs, attrs))
    return new, covered, missing


def test_pairs_of_an_operator_with_known_checks(repository):
    def calls(s):
        for bias, fast in product((None, last(s)), (False, True)):
            yield [s, s[:1], bias], [(*s, 2)], {"block": 48, "fast": fast}

    def takes(case):
        return len(case.inputs[0].shape) in (2, 3) and 0 not in case.inputs[0].shape

    half = "float16"
    first = row([(half, (5, 8)), (half, (5,)), None], [(half, (5, 8, 2))], attributes={"block": 48})
    repository.write(blend(first))
    new, covered, missing = count(repository, repository.root / FOLDER, calls, takes)
    assert (missing, all(map(takes, new))) == ({}, True)
    assert len(new) <= 40 < 100 <= len(covered)


@pytest.mark.parametrize("name", REAL)
def test_pairs_of_a_real_operator(repository, checkouts, name):
    new, covered, missing = count(repository, checkouts / name, REAL[name])
    print(f"{name}: {len(new)} new cases, {len(covered)} pairs covered, {len(missing)} missing")
    assert missing == {}
    assert 0 < len(new) <= MOST_CASES

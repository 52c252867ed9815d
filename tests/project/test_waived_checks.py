"""With one check passed over, the operator's code shows which other check a case breaks."""

import pytest

import opconv
from opconv.operators.host.answers import Accepted, Evaluation
from opconv.project.cases import Binder
from opconv.project.project import Project
from tests.generate.operators import row
from tests.generate.test_own_code import blend
from tests.validators.builders import write_files


@pytest.mark.parametrize(("block", "later"), [(48, None), (7, "block must be 48")])
def test_tiling_goes_on_past_a_waived_check(tmp_path, monkeypatch, block, later):
    monkeypatch.chdir(tmp_path)
    x, gate = ("float16", (5, 8)), ("float16", (6,))
    write_files(tmp_path, blend(row([x, gate, None], [x], attributes={"block": block})))
    project = Project.here()
    bound = Binder(project.catalog)(opconv.read(".").cases[0])
    first = project.own_code.judge(bound)
    assert first.message == "gate must have one value for each row"
    second = project.own_code.judge(bound, how=Evaluation(waived=first.site))
    assert second.message == later if later else second == Accepted()
    assert project.own_code.judge(bound) == first

"""An ATK case states no outputs, so only its API's signature tells one list from several tensors."""

import numpy as np
import pytest

import opconv
from opconv.convert.casefile import CaseFile
from opconv.execute.check.replay import Replayer
from opconv.execute.preparing import Tasks
from opconv.execute.workers.handler import guarded
from opconv.operators.declared.catalog import Catalog
from tests.execute.backends.mock_device import dump
from tests.validators.builders import atk_case, atk_entry, write_files

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)
ONE_LIST, TWO_TENSORS = "aclTensorList *out", "aclTensor *firstOut, aclTensor *secondOut"


@pytest.mark.parametrize(
    ("declared", "dumped", "verdict"),
    [
        (ONE_LIST, [VALUES[0]], "pass"),
        (ONE_LIST, [*VALUES], "pass"),
        (ONE_LIST, [VALUES[1]], "fail"),
        (ONE_LIST, [VALUES[0], VALUES[0]], "fail"),
        (TWO_TENSORS, [VALUES[0]], "fail"),
    ],
)
def test_only_a_list_may_be_dumped_in_part(tmp_path, declared, dumped, verdict):
    header = (
        f"aclnnStatus aclnnUnbindGetWorkspaceSize(const aclTensor *self, {declared}, "
        "uint64_t *workspaceSize, aclOpExecutor **executor);"
    )
    entry = atk_entry("input") | {"shape": [2, 3], "dtype": "fp32"}
    stated = atk_case(0, entry, api="Unbind") | {"name": "torch.unbind"}
    write_files(tmp_path, {"unbind/op_api/aclnn_unbind.h": header, "unbind/tests/st/atk.json": [stated]})
    path = tmp_path / "unbind/tests/st/atk.json"
    [case] = opconv.read(path).cases
    dump(tmp_path / "dump", "folders", case.name, "input", [VALUES], mode="")
    dump(tmp_path / "dump", "folders", case.name, "output", dumped, mode="")
    task = Tasks(Catalog(), CaseFile(str(path), "atk"))(case, 0)
    result = guarded(Replayer(False, str(tmp_path / "dump")), task)
    assert result.verdict == verdict, result.reason
    assert ("1 list member not compared" in result.reason) == (verdict == "pass" and len(dumped) == 1)

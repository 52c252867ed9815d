"""The old reference and the old comparison of a case, as the data that the adapters read."""

import random
import re
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from opconv.execute.cases import Origin
from opconv.execute.compare.routing import choose
from opconv.execute.data.drawing import case_seed
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.language import tr
from opconv.migrate.plan import Move
from opconv.migrate.specs.links import Links
from opconv.migrate.specs.writer import Json, NotCarried, ReferenceWriter
from opconv.model.case import Case, Reference, Tensor
from opconv.model.walk import members
from opconv.project.plugins.executors import NamedExecutor, call_changes, executors_of

_FLOATS = ("float16", "bfloat16", "float32")


def old_call(writer: ReferenceWriter, move: Move, links: Links) -> Json:
    stated = move.bound.stated
    reference = stated.reference
    if reference is None or reference.kind == "none":
        raise NotCarried(tr("the case names none"))
    if reference.kind == "expect_func":
        call = _expectation(writer, move, links, reference)
    elif reference.kind in ("executor", "function", "module", "tensor_method"):
        call = _of_atk(writer, move, links, reference)
    else:
        raise NotCarried(tr("a reference of the kind {kind} cannot be called", kind=reference.kind))
    outputs = [isinstance(one, Tensor) for one in members(move.meant.outputs or ())]
    places: list[int | None] = [
        sum(outputs[:at]) if is_there else None for at, is_there in enumerate(outputs)
    ]
    if move.recorded and move.recorded.result_places:
        call["skips_none"], places = True, list(move.recorded.result_places)
    has_own_values = any("value" in one and one["value"] is not None for one in links.arguments)
    return call | {"results": places, "fits_other_rows": links.are_in_row and not has_own_values}


def executor_seed(case: Case) -> int:
    """The one under which its call was recorded, so that an executor draws the row's own values again."""
    return random.Random(case_seed(case, 0, "input plugin")).getrandbits(32)


def _expectation(writer: ReferenceWriter, move: Move, links: Links, reference: Reference) -> Json:
    from opconv.execute.references.plugins.msopst import described_tensors, type_code

    stated, (file, _, function) = links.stated, (reference.target or "").rpartition(":")
    if move.level != "kernel" or not links.are_in_row:
        raise NotCarried(tr("an expectation function takes the tensors of a kernel"))
    try:
        path = Origin("", *writer.around(move.bound.home)).file(file)
    except Broken as error:
        raise NotCarried(str(error)) from error
    places = [(at, k) for at, one in enumerate(stated.inputs) for k, _ in enumerate(members([one]))]
    present = [at for at, one in zip(places, members(stated.inputs), strict=True) if isinstance(one, Tensor)]
    arguments: list[Json] = [
        {"name": name, **links.member(place), "tensor": {key: tensor[key] for key in ("dtype", "format")}}
        for place, (name, tensor) in zip(present, described_tensors(stated, "input_desc"), strict=True)
    ]
    arguments += [
        {"name": name, "output": place, "tensor": tensor}
        for place, (name, tensor) in enumerate(described_tensors(stated, "output_desc"))
    ]
    arguments += [
        {"name": one["name"], "value": type_code(one["value"])} if one.get("as") == "dtype" else one
        for one in links.arguments
        if one.get("name") in {attr.name for attr in stated.attrs}
    ]
    named = [one for one in arguments if one.get("name")]
    return {"kind": "expectation", "file": writer.places(path), "function": function, "arguments": named}


def _of_atk(writer: ReferenceWriter, move: Move, links: Links, reference: Reference) -> Json:
    stated, around = move.bound.stated, writer.around(move.bound.home)
    executors = executors_of(around, stated)
    call: Json = {"kind": "function"}
    if reference.kind == "executor":
        name = str(reference.params.get("function") or "")
        call = {"kind": "executor", **_located(writer, executors.reference), "function": name}
    else:
        name = reference.target or ""
        name = f"torch.Tensor.{name}" if reference.kind == "tensor_method" and "." not in name else name
        if why := _why_no_function(name):
            raise NotCarried(why)
        call["function"] = name
    call |= {
        key: reference.params[key]
        for key in ("result", "receiver", "constructor_args")
        if key in reference.params
    }
    call["arguments"] = links.arguments
    if move.level == "kernel" and call["kind"] == "function" and stated.level == "kernel":
        call["arguments"] = [{key: one[key] for key in one if key != "name"} for one in links.arguments]
    values = call_changes(around, stated).values
    altered = [key for key, label in links.labels.items() if label in values and key in links.tensors]
    if changed := [*links.altered, *altered]:
        if not any(executors):
            raise NotCarried(tr("the written case has a tensor that the old one has not"))
        call |= {"changes": {key: links.labels.get(key) for key in changed}, "inputs": list(links.tensors)}
        if executors.device:
            call["device"] = _located(writer, executors.device)
        if move.level == "api":
            call["outputs"] = [one.name for one in move.meant.outputs or ()]
        else:
            call["backend"] = "pyaclnn" if stated.level == "api" else "npu"
    if call["kind"] == "executor" or changed:
        call |= _for_executors(stated, reference, call, [one.path for one in executors if one and one.path])
    call["widens"] = call["kind"] == "executor" or _may_widen(name, stated)
    return call


def _located(writer: ReferenceWriter, executor: NamedExecutor | None) -> Json:
    if executor is None or executor.path is None:
        raise NotCarried(
            tr(
                "no Python file near the case registers the executor {executor!r}",
                executor=executor and executor.name,
            )
        )
    return {"file": writer.places(executor.path), "executor": executor.name}


def _for_executors(stated: Case, reference: Reference, call: Json, paths: list[Path]) -> Json:
    """What ATK tells an executor about its case. The bulky parts go only to one that speaks of them."""
    from opconv.execute.references.plugins import atk_task

    facts: Json = {}
    if values := atk_task.non_params(stated, reference):
        facts["non_params"] = values
    if "_tuple" in repr(stated.source and stated.source.spelling):
        facts["arguments"] = [
            one | {"tuple": True}
            if isinstance(entry, list) and str(entry[0].type).endswith("_tuple")
            else one
            for one, entry in zip(call["arguments"], atk_task.entries(stated), strict=True)
        ]
    words = frozenset().union(*map(_words_of, paths))
    if "eval" in words and call["function"] and _why_no_function(call["function"], "", "1d", "2d", "3d"):
        facts["name_is_no_function"] = True
    if "case_config" in words:
        config = vars(atk_task.task_result(stated, reference).case_config)
        words |= {"inputs"} if "get_input_data_config" in words else set()
        is_numbered = stated.name.rpartition("_")[2].isdecimal()
        wanted = words - {"name", "outputs", "id" if is_numbered else ""}
        facts["case_config"] = {
            key: _plain(config[key]) for key in config if key in wanted and not callable(config[key])
        }
    return facts


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return {key: _plain(item) for key, item in vars(value).items()} if hasattr(value, "__dict__") else value


def _words_of(path: Path) -> frozenset[str]:
    return _words(path, path.stat().st_mtime_ns)


@cache
def _words(path: Path, _changed: int) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", path.read_text("utf-8", errors="replace")))


@cache
def _why_no_function(name: str, *endings: str) -> str | None:
    """A case's text is looked up only among torch's tensor operators, as `opconv run` does."""
    if not find_spec("torch"):
        return tr("checking the name of a torch function needs torch, which is not installed")
    from opconv.execute.references.torch_function import torch_function

    why = None
    for ending in endings or [""]:
        try:
            torch_function(name + ending)
        except Skip as error:
            why = why or str(error)
        else:
            return None
    return why


def _may_widen(name: str, case: Case) -> bool:
    from opconv.execute.references.torch_function import may_widen

    return may_widen(name, case)


def old_standard(move: Move) -> tuple[Json, str | None]:
    """The rule for each output dtype, and a doubt if the case's method is unknown."""
    stated = move.bound.stated
    outputs = [
        (at, one.dtype) for at, one in enumerate(members(move.meant.outputs or ())) if type(one) is Tensor
    ]
    others = () if outputs else ("float64", "complex64", "int8")
    standard: Json = {}
    doubt = None
    try:
        for place, dtype in [*((10**6, one) for one in (*_FLOATS, *others)), *outputs]:
            method = choose(stated, None, place, dtype or "float32", {})
            formula: Any = method.formula if isinstance(method.formula, partial) else partial(method.formula)
            rule = {"method": method.name, "formula": formula.func.__name__, "thresholds": formula.keywords}
            rule |= {"rounds": method.rounds, "by_part": method.by_part, "exact": method.exact}
            if standard.setdefault(dtype or "float32", rule) != rule:
                standard[f"{dtype} at {place}"] = rule
            doubt = doubt or (method.note if method.guessed else None)
    except (Contradiction, Skip) as error:
        raise NotCarried(str(error)) from error
    return standard, doubt

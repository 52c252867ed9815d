"""A TTK spec for rows that came from another tool: their old reference, inputs and comparison.

Each table has a JSON file beside the spec. Its `calls` say which code gives the outputs and where each
argument comes from, its `standards` hold the thresholds, and its `rows` choose one of each.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from opconv.adapters.arrays import (
    cast,
    copied,
    dtype_of,
    each,
    is_array,
    leaves,
    same_values,
    size_of,
    to_numpy,
)
from opconv.adapters.verdicts import verdict

_EQUAL = {"method": "equality", "formula": "within", "thresholds": {}, "rounds": True, "by_part": False}
_TYPES: dict[str, Callable[[Any], Any]] = {"int": int, "float": float, "bool": bool}


@dataclass
class ConvertedRow:
    """`given` holds the row's arguments by name, and a kernel's inputs by their flat place."""

    name: str
    folder: Path
    call: Mapping[str, Any]
    given: dict[str, Any]
    context: Mapping[str, Any] = field(default_factory=dict)
    is_listed: bool = True
    seed: int = 0
    drawn: dict[str, Any] | None = None  # what `given` was before `customize_inputs`

    def value(self, argument: Mapping[str, Any]) -> Any:
        """An argument of the old code, as one entry of a call's `arguments` describes it."""
        value: Any
        if "items" in argument:
            value = [self.value(item) for item in argument["items"]]
        elif "draw" in argument:
            value = _draw(self.seed, **argument["draw"])
        elif "from" in argument:
            value = (self.drawn or self.given).get(argument["from"])
            value = value[argument["at"]] if "at" in argument else value
        else:
            value = argument["value"]
        if "as" in argument and value is not None:
            value = _plain(value, argument["as"])
        elif argument.get("rank") == 0:  # a kernel's golden gets one element as (1,)
            value = value.reshape(())
        return tuple(value) if argument.get("tuple") else value


def _plain(value: Any, kind: str) -> Any:
    if kind == "complex" and isinstance(value, list):
        return complex(*value)
    if isinstance(value, (list, tuple)):
        return [_plain(item, kind) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return _TYPES[kind](value) if kind in _TYPES else value


def _draw(seed: int, place: int, dtype: str, shape: list[int], **data: Any) -> Any:
    """A tensor that the old case had, and the row has not."""
    generator = np.random.default_rng([seed, place])
    values: Any
    if "mean" in data:
        values = generator.normal(data["mean"], data["std"], shape)
    elif data["low"] == data["high"]:
        values = np.full(shape, data["low"])
    elif "int" in dtype or dtype == "bool":
        values = generator.integers(int(data["low"]), int(data["high"]), shape, endpoint=True)
    else:
        values = generator.uniform(data["low"], data["high"], shape)
    return cast(np.maximum(values, 0) if dtype.startswith("uint") else values, dtype)


def _narrowed(array: Any, dtype: str) -> Any:
    """TTK widens floats for a golden. The old code was written for the case's own dtypes."""
    if dtype_of(array) == dtype or dtype_of(array) not in ("float32", "float64", "complex64", "complex128"):
        return array
    with np.errstate(all="ignore"):
        narrow = cast(array, dtype)
    return narrow if same_values(narrow, array) else array


def _tensors(values: Any) -> list[Any]:
    return [value for value in leaves(list(values)) if is_array(value)]


class Rows:
    """`kinds` has, for each kind of call, the module with its `outputs` and perhaps its `prepare`."""

    def __init__(self, spec_file: str, stem: str, **kinds: Any) -> None:
        self._folder, self._kinds = Path(spec_file).resolve().parent, kinds
        paths = sorted(self._folder.glob(f"_{stem}.*.json"))
        if not paths:
            raise FileNotFoundError(f"{spec_file} needs the files _{stem}.*.json beside it")
        self._tables = [json.loads(path.read_text("utf-8")) for path in paths]
        self._prepared: ConvertedRow | None = None
        self._last: tuple[str, Mapping[str, Any], Sequence[Any]] | None = None

    def _facts(self, name: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
        """The row's entry, with its call and standard. A row that was added later gets the first."""
        found = [(table, table["rows"][name]) for table in self._tables if name in table["rows"]]
        if len(found) > 1 and given is not None:  # two tables use the name
            sizes = [sum(map(size_of, _tensors(map(given.get, row["dtypes"])))) for _, row in found]
            found = [pair for at, pair in enumerate(found) if pair[1]["size"] == sizes[at]] or found
        choices = [
            {**row, "call": table["calls"][row["call"]], "standard": table["standards"][row["standard"]]}
            for table, row in found or [(self._tables[0], {"call": 0, "standard": 0})]
        ]
        if any(choice != choices[0] for choice in choices):
            raise RuntimeError(f"two tables have a row {name}, with different references; rename one")
        return choices[0]

    def _row(
        self, arguments: Sequence[Any], context: Mapping[str, Any]
    ) -> tuple[ConvertedRow, dict[str, Any]]:
        names, name = self._tables[0]["parameters"], str(context.get("testcase_name"))
        if names is None:
            given = {**context, **{str(place): value for place, value in enumerate(leaves(arguments))}}
        else:
            given = {key: arguments[place] for place, key in enumerate(names)}
        facts = self._facts(name, given)
        is_listed = "dtypes" in facts
        if not is_listed and not facts["call"].get("fits_other_rows"):
            raise RuntimeError(f"the row {name} was not converted, and its old arguments are not known")
        seed = facts.get("seed", zlib.crc32(name.encode()))
        return ConvertedRow(name, self._folder, facts["call"], given, context, is_listed, seed), facts

    def customize_inputs(self, arguments: Sequence[Any], context: Mapping[str, Any]) -> None:
        """Changes the tensors in place."""
        row, _ = self._row(arguments, context)
        if row.call.get("changes"):
            self._prepare(row)
            row.given = each(copied, {key: row.given[key] for key in row.call["changes"]})
            self._prepared = row

    def _prepare(self, row: ConvertedRow) -> None:
        row.drawn = {**row.given, **each(copied, {key: row.given[key] for key in row.call["changes"]})}
        self._kinds["executor"].prepare(row)

    def _drawn(self, row: ConvertedRow) -> dict[str, Any] | None:
        """The inputs before they were changed, since the old code will change them again."""
        changes, earlier = row.call["changes"], self._prepared
        if earlier is None or earlier.name != row.name:
            copies = each(copied, {key: row.given[key] for key in changes})
            earlier = replace(row, given={**row.given, **copies})
            self._prepare(earlier)
        made, present = (_tensors(one.given[key] for key in changes) for one in (earlier, row))
        if earlier.drawn is None or not all(map(same_values, made, present)):
            return None
        return {**row.given, **{key: earlier.drawn[key] for key in changes}}

    def golden(self, arguments: Sequence[Any], context: Mapping[str, Any]) -> list[Any]:
        row, facts = self._row(arguments, context)
        is_promoted = False
        for key, dtype in facts.get("dtypes", {}).items():
            before = [dtype_of(one) for one in _tensors([row.given.get(key)])]
            row.given[key] = each(lambda array: _narrowed(array, dtype), row.given.get(key))  # noqa: B023
            is_promoted |= before != [dtype_of(one) for one in _tensors([row.given[key]])]
        if row.call.get("changes"):
            row.drawn = self._drawn(row)
        is_three_way = any(rule["formula"] == "three_way" for rule in facts["standard"].values())
        widens = is_three_way or (is_promoted and row.call.get("widens", False))
        goldens = self._outputs(row, widens)
        self._last = row.name, facts["standard"], self._outputs(row, False) if is_three_way else ()
        for place, dtype in enumerate(facts.get("exact", ())):  # equal bits need equal dtypes
            if dtype and goldens[place] is not None:
                goldens[place] = cast(goldens[place], dtype)
        return goldens

    def _outputs(self, row: ConvertedRow, widened: bool) -> list[Any]:
        outputs = self._kinds[row.call["kind"]].outputs
        try:
            results = outputs(row, widened)
        except Exception:  # the CPU lacks some operators for half precision, and some code refuses float32
            results = None
            with suppress(Exception):
                results = outputs(row, not widened)
            if results is None:
                raise
        results = [
            value if is_array(value) or value is None else np.asarray(value) for value in leaves(results)
        ]
        if self._tables[0]["parameters"] is None:
            results = each(to_numpy, results)
        places = row.call["results"] if row.is_listed else range(len(results))
        present = [value for value in results if value is not None]
        if len(results) != len(places) or row.call.get("skips_none"):
            results = [None if at is None or at >= len(present) else present[at] for at in places]
        goldens = [None if places[at] is None else value for at, value in enumerate(results)]
        if all(value is None for value in goldens):
            raise RuntimeError(f"the reference of {row.name} gave no output")
        return goldens

    def compare(self, values: Sequence[Any], context: Any) -> list[dict[str, Any]]:
        """`values` are the outputs, and then their goldens."""
        name = getattr(context, "testcase_name", None)
        if self._last and name in (None, self._last[0]):
            _, standard, plain = self._last
        else:
            standard, plain = self._facts(str(name), None)["standard"], ()
        count, place, verdicts = len(values) // 2, 0, []
        for slot in range(count):
            goldens, found = list(leaves(values[count + slot])), [{"pass": True, "precision": "SUPPRESSED"}]
            for at, output in enumerate(leaves(values[slot])):
                if output is not None and at < len(goldens) and goldens[at] is not None:
                    third = plain[place] if place < len(plain) else None
                    found.append(
                        verdict(output, goldens[at], third, _rule(standard, place, dtype_of(output)))
                    )
                place += 1
            verdicts.append(next((one for one in found if not one["pass"]), found[-1]))
        return verdicts


def _rule(standard: Mapping[str, Any], place: int, dtype: str) -> Any:
    default = standard["float32"] if "float" in dtype or "complex" in dtype else _EQUAL
    return standard.get(f"{dtype} at {place}") or standard.get(dtype, default)

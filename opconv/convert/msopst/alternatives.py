"""An entry's tensors as lists of alternatives, and their expansion into sub-cases."""

from collections.abc import Iterator
from itertools import product
from math import ceil, prod
from typing import Any, NamedTuple

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.msopst.distributions import DISTRIBUTIONS
from opconv.convert.msopst.words import (
    FORMATS,
    MARKERS,
    MINDSPORE_TYPES,
    TYPES,
    refused,
    type_word,
)
from opconv.convert.shared.json_array import whole_numbers
from opconv.convert.shared.vocabulary import ignored_key
from opconv.language import tr
from opconv.model.data import is_number
from opconv.model.formats import format_name
from opconv.support.words import counted, shown

_LAYOUT_KEYS = frozenset({"format", "ori_format", "ori_shape", "typical_shape", "shape_range"})
_OUTPUT_KEYS = _LAYOUT_KEYS | {"name", "type", "shape"}
_INPUT_KEYS = _OUTPUT_KEYS | {"data_distribute", "value_range", "value", "is_const"}
# The first key of each group is crossed with the others; the second moves in step with it.
AXES = (("format", "ori_format"), ("shape", "ori_shape"), ("type",))
_MINDSPORE_AXES = (("type",), ("shape",))


class Description(NamedTuple):
    """One tensor of an entry. `fixed` holds the keys that are the same in every sub-case."""

    field: str
    options: dict[str, list[Any]]
    fixed: dict[str, Any]
    extras: dict[str, Any]

    @property
    def draws(self) -> list[dict[str, Any]]:
        keys = [key for key in ("data_distribute", "value_range") if key in self.options]
        return [dict(zip(keys, pair, strict=True)) for pair in product(*(self.options[key] for key in keys))]


def describe(raw: Any, field: str, mindspore: bool, remarks: list[Remark]) -> Description:
    if not isinstance(raw, dict):
        raise Unreadable(field, tr("expected a tensor description, found {raw}", raw=shown(raw)))
    known = _INPUT_KEYS if field.startswith("input") else _OUTPUT_KEYS
    extras = {key: value for key, value in raw.items() if key not in known}
    remarks += [ignored_key("msOpST", f"{field}.{key}", key, known, raw) for key in extras]
    tensor = _Keys({key: value for key, value in raw.items() if key in known}, field, remarks)
    options: dict[str, list[Any]] = {
        "type": [tensor.type(word, mindspore) for word in tensor.words("type")],
        "shape": tensor.shapes("shape", -2),
    }
    if not mindspore:
        options["format"] = [tensor.format(word) for word in tensor.words("format")]
        options |= tensor.originals(options) | tensor.dynamic(options["shape"])
    if "value" in tensor.raw:
        tensor.check_value(options)
    else:
        if "data_distribute" in tensor.raw:
            options["data_distribute"] = [
                tensor.distribution(word) for word in tensor.words("data_distribute")
            ]
        if "value_range" in tensor.raw:
            options["value_range"] = tensor.pairs("value_range")
    tensor.check_flags()
    return Description(field, options, {k: v for k, v in tensor.raw.items() if k not in options}, extras)


class _Keys:
    """Checks one tensor's keys as msOpST does, and mends in `raw` what has only one meaning."""

    def __init__(self, raw: dict[str, Any], field: str, remarks: list[Remark]) -> None:
        self.raw, self.field, self.remarks = raw, field, remarks

    def refuse(self, key: str, why: str, help: str | None = None) -> None:
        self.remarks.append(refused(f"{self.field}.{key}", why, help))

    def unreadable(self, key: str, expected: str) -> Unreadable:
        found = shown(self.raw[key]) if key in self.raw else tr("nothing")
        return Unreadable(
            f"{self.field}.{key}", tr("expected {expected}, found {found}", expected=expected, found=found)
        )

    def words(self, key: str) -> list[str]:
        value = self.raw.get(key)
        words = [value] if isinstance(value, str) else value
        if not words or not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise self.unreadable(key, tr("a word or a list of words"))
        if key != "ori_format" and not all(map(str.strip, words)):
            raise self.unreadable(key, tr("a word or a list of words"))
        if "fuzz" in words:
            raise Unreadable(f"{self.field}.{key}", tr("'fuzz' needs a fuzz_impl in its entry"))
        return words

    def lists(self, key: str, expected: str) -> list[list[Any]]:
        value = self.raw.get(key)
        if not isinstance(value, list):
            raise self.unreadable(key, expected)
        return value if value and all(isinstance(item, list) for item in value) else [value]

    def shapes(self, key: str, least: int) -> list[list[int]]:
        expected = tr("a list of whole sizes from {least} up, or a list of such lists", least=least)
        stated = self.lists(key, expected)
        shapes = list(map(whole_numbers, stated))
        if not all(type(size) is int and size >= least for shape in shapes for size in shape):
            raise self.unreadable(key, expected)
        if key != "ori_shape" and any(isinstance(size, float) for shape in stated for size in shape):
            self.refuse(key, tr("a size may not have a decimal point"))
        return shapes

    def pairs(self, key: str) -> list[list[Any]]:
        expected = tr("[low, high] or a list of such pairs")
        pairs = self.lists(key, expected)
        if not all(len(pair) == 2 and all(map(is_number, pair)) for pair in pairs):
            raise self.unreadable(key, expected)
        return [[int(bound) if isinstance(bound, bool) else bound for bound in pair] for pair in pairs]

    def type(self, word: str, mindspore: bool) -> str:
        allowed = MINDSPORE_TYPES if mindspore else TYPES.union(MARKERS)
        if word in allowed:
            return word
        meant = word.strip().upper() if word.strip().upper() in MARKERS else type_word(word)
        self.refuse(
            "type",
            tr("it has no type {word}", word=shown(word)),
            tr("write {meant!r}", meant=meant) if meant in allowed else None,
        )
        return meant

    def format(self, word: str) -> str:
        if word in FORMATS:
            return word
        meant = word.strip().upper() if word.strip().upper() in FORMATS else format_name(word) or word
        self.refuse(
            "format",
            tr("it has no format {word}", word=shown(word)),
            tr("write {meant!r}", meant=meant) if meant in FORMATS else None,
        )
        return meant

    def distribution(self, word: str) -> str:
        meant = word.strip().lower()
        if meant not in DISTRIBUTIONS:
            raise self.unreadable(
                "data_distribute", tr("one of {distributions}", distributions=", ".join(DISTRIBUTIONS))
            )
        if meant != word:
            self.refuse(
                "data_distribute",
                tr("it has no distribution {word!r}", word=word),
                tr("write {meant!r}", meant=meant),
            )
        return meant

    def originals(self, options: dict[str, list[Any]]) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        if self.raw.get("ori_format") is not None:
            found["ori_format"] = self.words("ori_format")
        if self.raw.get("ori_shape") is not None:
            found["ori_shape"] = self.shapes("ori_shape", -2)
        for key, values in found.items():
            wanted = len(options[key.removeprefix("ori_")])
            if len(found) == 1:
                self.refuse(key, tr("ori_format and ori_shape must be given together"))
            if len(values) != wanted:
                why = tr(
                    "{key} has {count} alternatives, but {other_key} has {wanted}",
                    key=key,
                    count=len(values),
                    other_key=key.removeprefix("ori_"),
                    wanted=wanted,
                )
                if len(values) != 1:
                    raise Unreadable(f"{self.field}.{key}", why)
                self.refuse(key, why, tr("repeat the value"))
                found[key] = values * wanted
        return found

    def dynamic(self, shapes: list[list[int]]) -> dict[str, list[Any]]:
        if all(size >= 0 for shape in shapes for size in shape):
            return {}
        if self.raw.get("typical_shape") is None:
            raise Unreadable(
                f"{self.field}.typical_shape", tr("a shape with -1 or -2 needs a typical_shape to run")
            )
        if self.raw.get("shape_range"):
            pairs = self.pairs("shape_range")
            if not all(float(bound).is_integer() for pair in pairs for bound in pair):
                raise self.unreadable("shape_range", tr("pairs of whole numbers"))
            self.raw["shape_range"] = [[int(low), int(high)] for low, high in pairs]
            if any(low > high != -1 != low for low, high in pairs):
                self.refuse("shape_range", tr("a lower bound is above its upper one"))
        typical = self.shapes("typical_shape", 0)
        if any(shape != typical[0] for shape in typical):
            message = tr("msOpST runs the first typical_shape for every dynamic shape, and never the others")
            help = tr("give each dynamic shape an entry of its own")
            self.remarks.append(Remark("unused-alternative", f"{self.field}.typical_shape", message, help))
        return {"typical_shape": typical}

    def check_value(self, options: dict[str, list[Any]]) -> None:
        value = self.raw["value"]
        if isinstance(value, int | float):
            self.refuse("value", tr("a bare number is not a value"), tr("write [{value}]", value=value))
            self.raw["value"] = [value]
        elif not isinstance(value, list | str | None):
            raise self.unreadable("value", tr("a list, or the path of a .bin file"))
        elif isinstance(value, str) and not value.endswith(".bin"):
            self.refuse("value", tr("{value} is not the name of a .bin file", value=shown(value)))
        if value is not None and any(len(values) > 1 for values in options.values()):
            self.refuse("value", tr("a tensor with a value may list only one alternative for each key"))
        if value in (None, [], "") and self.raw.get("value_range") not in (None, [0.1, 1], [[0.1, 1]]):
            message = tr(
                "beside a value key, even an empty one, msOpST ignores value_range and draws from 0.1 to 1"
            )
            self.remarks.append(
                Remark("unused-alternative", f"{self.field}.value_range", message, tr("delete value"))
            )

    def check_flags(self) -> None:
        if not isinstance(self.raw.get("name"), str | None):
            raise self.unreadable("name", "text")
        if not isinstance(self.raw.get("is_const"), bool | None):
            raise self.unreadable("is_const", tr("true or false"))


def weight(sub_cases: int, tensors: int) -> int:
    """What counts towards `limits.sub-cases`: a sub-case once for every four tensors that it has."""
    return sub_cases * ceil(tensors / 4)


class Expansion:
    """Keys are crossed inside a tensor; tensors are zipped with each other."""

    def __init__(
        self,
        inputs: list[Description],
        outputs: list[Description],
        mindspore: bool,
        room: int,
        remarks: list[Remark],
    ) -> None:
        self.tensors = inputs + outputs
        self.axes = _MINDSPORE_AXES if mindspore else AXES
        self.is_multiple = any(
            len(values) > 1 for tensor in self.tensors for values in tensor.options.values()
        )
        own_counts = [[len(tensor.options[axis[0]]) for axis in self.axes] for tensor in self.tensors]
        if not inputs and len(set(map(prod, own_counts))) == 1:
            self.counts = own_counts  # with no inputs, msOpST compares only the totals
        else:
            columns = zip(self.axes, zip(*own_counts, strict=True), strict=True)
            shared = [_agree(self.tensors, counts, axis[0], remarks) for axis, counts in columns]
            self.counts = [shared] * len(self.tensors)
        draws = [prod(len(t.options.get(k, "1")) for k in ("data_distribute", "value_range")) for t in inputs]
        self.draw_count = _agree(inputs, tuple(draws), "value_range", remarks) if inputs else 1
        self.size = prod(self.counts[0]) * self.draw_count
        if weight(self.size, len(self.tensors)) > room:
            expanded = tr(
                "{size:,} sub-cases of {tensors}",
                size=self.size,
                tensors=counted(len(self.tensors), "tensor"),
            )
            message = tr(
                "the entry expands to {expanded}, which takes the file over its limit", expanded=expanded
            )
            raise Unreadable(None, message, tr("raise limits.sub-cases if that is meant"))
        if self.draw_count > 1 and (defect := self._defect(inputs, outputs)):
            message = tr(
                "with several ranges or distributions, msOpST {defect}; opconv reads every combination",
                defect=defect,
            )
            help = tr("give each range an entry of its own")
            remarks.append(Remark("expansion-defect", inputs[0].field, message, help))

    def _defect(self, inputs: list[Description], outputs: list[Description]) -> str | None:
        forms = prod(self.counts[0])
        if len(inputs) == 1:
            return tr("runs only the first {forms} of the {size} combinations", forms=forms, size=self.size)
        # Past the end of the outputs' list, the tool wraps around by the number of output tensors.
        taken = [at if at < forms else at % len(outputs) for at in range(self.size)]
        if max(taken) >= forms or any(output.fixed.get("name") for output in outputs):
            return tr("crashes on this entry")
        for place in range(len(inputs), len(self.tensors)):
            meant = list(self.picks(place))
            if any(meant[form * self.draw_count] != meant[at] for at, form in enumerate(taken)):
                return tr("pairs inputs with the wrong outputs")
        return None

    def picks(self, place: int) -> Iterator[dict[str, Any]]:
        """One of the tensors in each sub-case, with one value for each key."""
        tensor, counts = self.tensors[place], self.counts[place]
        options, draws = tensor.options, tensor.draws
        typical = {"typical_shape": options["typical_shape"][0]} if "typical_shape" in options else {}
        for places in product(*map(range, counts)):
            form = {
                key: options[key][at % len(options[key])]
                for axis, at in zip(self.axes, places, strict=True)
                for key in axis
                if key in options
            }
            for draw in range(self.draw_count):
                yield tensor.fixed | form | typical | draws[draw % len(draws)]


def _agree(tensors: list[Description], counts: tuple[int, ...], key: str, remarks: list[Remark]) -> int:
    """The number of alternatives that all tensors must list. A single one can only mean "in all"."""
    most = max(counts)
    for tensor, count in zip(tensors, counts, strict=True):
        if count != most:
            why = tr(
                "{field} lists {count} for {key} where another tensor lists {most} alternatives",
                field=tensor.field,
                count=count,
                key=key,
                most=most,
            )
            if count != 1:
                raise Unreadable(f"{tensor.field}.{key}", why, rule="list-length")
            remarks.append(
                refused(f"{tensor.field}.{key}", why, tr("repeat the value {most} times", most=most))
            )
    return most

"""Rules about the attributes that a case states."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from msgspec import UNSET

from opconv.convert.ttk.refusals import unpassable
from opconv.language import tr, tr_later
from opconv.model.case import Attr
from opconv.model.names import operator_key, parameter_key
from opconv.operators.declared.signature import Parameter
from opconv.support.words import closest, shown
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import (
    Alike,
    alike_cases,
    declared_at,
    judged,
    listed,
    plugin_source,
)

# What frameworks and operators call one and the same thing, as `operator_key` spells it.
_SYNONYMS = [
    frozenset(names.split())
    for names in (
        "eps epsilon",
        "dim dims axis axes dimension",
        "ksize ksizes kernelsize",
        "pad pads padding paddings",
        "dtype dsttype outdtype outputdtype",
        "format dataformat",
        "transposea transa transposex1 adjx1",
        "transposeb transb transposex2 adjx2",
    )
]
_FLAG_PREFIX = re.compile(r"^(is|use|enable|with)_")
_TYPE_WORDS = {
    "int": tr_later("an integer"),
    "float": tr_later("a float"),
    "bool": tr_later("a flag"),
    "string": tr_later("text"),
    "dtype": tr_later("a dtype"),
    "list": tr_later("a list"),
    "list_int": tr_later("a list of integers"),
    "list_float": tr_later("a list of floats"),
    "list_bool": tr_later("a list of flags"),
    "list_string": tr_later("a list of texts"),
    "list_list_int": tr_later("a list of lists of integers"),
    "dict": tr_later("a dict"),
    "complex": tr_later("a complex number"),
}


def _goes_by_name(alike: Alike) -> bool:
    # ATK passes everything to an API by position, whatever it is called.
    return alike.tool != "atk" and all(attr.name for attr in alike.stated.attrs)


def _unstated(alike: Alike) -> list[Parameter]:
    signature = alike.signature
    stated = {id(signature.parameter_for(attr.name or "")) for attr in alike.stated.attrs}
    return [parameter for parameter in (*signature.attrs, *signature.inputs) if id(parameter) not in stated]


def _is_aclnn_row(alike: Alike) -> bool:
    return alike.tool == "ttk" and alike.stated.level == "api"


def _stray_keys(alike: Alike) -> Iterator[tuple[int, str, Parameter | None]]:
    """Each key that sets nothing, with its place and the unstated parameter that it may stand for."""
    signature, unstated = alike.signature, _unstated(alike)
    for place, attr in enumerate(alike.stated.attrs if _goes_by_name(alike) else ()):
        key = attr.name or ""
        if signature.parameter_for(key) or key.startswith(("!", "#", "@")) or key == "impl_mode":
            continue
        if signature.level == "api" and any(key == output.name for output in signature.outputs):
            continue
        settable = {
            p.name: p
            for p in unstated
            if p.kind != "tensor" or p.value_depend or operator_key(p.name) == operator_key(key)
        }
        yield place, key, settable.get(_meant(key, tuple(settable)) or "")


@lru_cache(4096)
def _meant(key: str, names: tuple[str, ...]) -> str | None:
    def stem(name: str) -> str:
        return parameter_key(_FLAG_PREFIX.sub("", name)).removesuffix("s")

    synonyms = next((group for group in _SYNONYMS if operator_key(key) in group), frozenset())
    return (
        next((name for name in names if stem(name) == stem(key)), None)
        or closest(key, names, 0.82)
        or next((name for name in names if operator_key(name) in synonyms), None)
    )


def _are_synonyms(key: str, name: str) -> bool:
    return any({operator_key(key), operator_key(name)} <= group for group in _SYNONYMS)


def _is_slip(key: str, name: str) -> bool:
    """Whether the key is so close to the name that it can only be a typing mistake."""
    key, name = operator_key(key), operator_key(name)
    return re.findall(r"\d+", key) == re.findall(r"\d+", name) and closest(key, [name], 0.9) is not None


@rule("misspelt-attr", "error")
def misspelt_attr(checked: CheckedFile) -> Iterator[Problem]:
    """A case sets an attribute under a wrong name, so the value does not reach the operator.

    The default stays in force, and the case tests something else than it says. The finding is a warning if
    the value is the default anyway, or the key is another word for the attribute, as `eps` for `epsilon`,
    except in an aclnn row, which TTK then refuses. `--unsafe-fixes` corrects a small slip or another word.
    Bad: `{'count_inclue_pad': False}`, or `{'keepDims': True}` for `keep_dims`.
    Good: `{'count_include_pad': False}`.
    """
    for alike in alike_cases(checked):
        for place, key, meant in _stray_keys(alike):
            if meant is None:
                continue
            message = tr(
                "{op} has no attribute {key}; did you mean {meant}?",
                op=alike.signature.op,
                key=shown(key),
                meant=meant.name,
            )
            help = tr("write {meant}", meant=meant.name)
            if meant.optional and meant.default is not UNSET:
                help += tr("; as it is, the default {default} applies", default=shown(meant.default))
            is_fatal = _is_aclnn_row(alike) and meant.role == "attr"  # TTK wants each C name
            doubtful = alike.doubtful or not (is_fatal or _is_slip(key, meant.name))
            is_plain = not alike.doubtful and (_is_slip(key, meant.name) or _are_synonyms(key, meant.name))
            for subject in alike.subjects:
                is_default = (
                    not is_fatal and meant.optional and subject.stated.attrs[place].value == meant.default
                )
                problem = problem_in(subject, key, message, help, doubtful or is_default)
                yield problem.with_fix(f"attrs[{place}].name", meant.name) if is_plain else problem


@rule("undeclared-attr", "warning")
def undeclared_attr(checked: CheckedFile) -> Iterator[Problem]:
    """A case sets an attribute that the operator does not have.

    It has no effect on the operator. Keys that give an input its values, and TTK's own switches, are
    fine. If a plugin in `tests/assets` mentions the key, it may be meant for that, and this is a note.
    Bad: `{'use_locking': True}` where only `use_nesterov` is declared.
    Good: `{'use_nesterov': True}`.
    """
    strays = [
        (alike, key) for alike in alike_cases(checked) for _, key, meant in _stray_keys(alike) if not meant
    ]
    words_near = cache(lambda home: set(re.findall(r"\w+", plugin_source(checked, home) or "")))
    for alike, key in strays:
        plugin_words = words_near(alike.home)
        signature = alike.signature
        declared = listed(attr.name for attr in signature.attrs) or tr("none")
        message = tr(
            "{op} has no attribute {key}; it declares {declared}",
            op=signature.op,
            key=shown(key),
            declared=declared,
        )
        help = tr("remove it; {declared_at}", declared_at=declared_at(signature))
        for subject in alike.subjects:
            yield problem_in(subject, key, message, help, alike.doubtful or key in plugin_words)


@rule("missing-attr", "error")
def missing_attr(checked: CheckedFile) -> Iterator[Problem]:
    """A case does not set an attribute that the operator requires.

    The operator cannot be called without it. If the definition gives it a value all the same, only a
    TTK row is reported, with a warning. An aclnn row must give every plain C parameter, optional or not.
    Bad: `{}` for a pooling operator whose `ksize` is required.
    Good: `{'ksize': [1, 1, 2, 2]}`.
    """
    return judged(checked, _missing)


def _missing(alike: Alike) -> Iterator[Problem]:
    signature = alike.signature
    if not signature.attrs or not _goes_by_name(alike):
        return
    misspelt = {meant.name for _, _, meant in _stray_keys(alike) if meant}
    for parameter in _unstated(alike):
        if parameter.role != "attr" or (parameter.optional and not _is_aclnn_row(alike)):
            continue
        has_value = parameter.default is not UNSET or parameter.default_text is not None
        if has_value and alike.tool != "ttk":
            continue  # in a graph, the prototype supplies it
        if parameter.name not in misspelt:
            yield Problem(
                tr("{parameter} is not set, but {op} requires it", parameter=parameter.name, op=signature.op),
                declared_at(signature, parameter.line),
                parameter.name,
                doubtful=has_value and not _is_aclnn_row(alike),
            )


@rule("c-parameter", "error")
def c_parameter(checked: CheckedFile) -> Iterator[Problem]:
    """An aclnn row gives a plain C parameter in a way that TTK cannot pass.

    TTK looks the value up under the exact C name and hands it over as the C type: an `aclDataType` takes an
    integer, and a `char*` takes text.
    Bad: `{'dtype': 'float16'}`, or `{'axis': [0]}` where the header says `axes`.
    Good: `{'dtype': 1}`, `{'axes': [0]}`.
    """
    for alike in filter(_is_aclnn_row, alike_cases(checked)):
        signature = alike.signature
        faults = list(unpassable(alike.stated.attrs, signature))
        keys = dict.fromkeys(attr.name or "" for attr in alike.stated.attrs)
        for key in keys:
            parameter = signature.parameter_for(key)
            if parameter and parameter.role == "attr" and parameter.name not in keys:
                faults.append(
                    (
                        key,
                        tr(
                            "TTK takes only the C name {parameter}, not {key}",
                            parameter=parameter.name,
                            key=shown(key),
                        ),
                    )
                )
        for (field, message), subject in product(faults, alike.subjects):
            yield problem_in(subject, field, message, declared_at(signature), alike.doubtful)


@rule("attr-type", "warning")
def attr_type(checked: CheckedFile) -> Iterator[Problem]:
    """An attribute's value has another type than the operator declares.

    It is refused or converted, depending on the tool. A whole number for a float is fine where the case
    names no type, and so is a dtype's code for a dtype, or in a graph its name. An integer for a flag, or the
    reverse, is a note.
    Bad: `{'offset_x': 0.0}` for an integer, or `{'axes': 1}` for a list.
    Good: `{'offset_x': 0}`, `{'axes': [1]}`.
    """
    return judged(checked, lambda alike: _type_problems(alike, checked))


def _type_problems(alike: Alike, checked: CheckedFile) -> Iterator[Problem]:
    signature = alike.signature
    if alike.tool == "atk" and not alike.is_bound:
        return
    # Binding names ATK's attributes by their position.
    for attr in alike.case.attrs if alike.tool == "atk" else alike.stated.attrs:
        parameter = signature.parameter_for(attr.name or "")
        if parameter is None or parameter.type not in _TYPE_WORDS or attr.type not in _TYPE_WORDS:
            continue
        declared = parameter.type or ""
        if attr.type == "string" and declared == "int" and _is_type_in_graph(alike, parameter, checked):
            continue
        if not _fits(attr, declared, is_typed=alike.tool == "msopst"):
            given, wanted = _TYPE_WORDS[attr.type], _TYPE_WORDS[declared]
            message = tr(
                "{parameter} is {given}, but {op} takes {wanted}",
                parameter=parameter.name,
                given=given,
                op=signature.op,
                wanted=wanted,
            )
            is_mild = {attr.type, declared} in ({"int", "bool"}, {"list_int", "list_bool"})
            yield Problem(message, declared_at(signature, parameter.line), attr.name, doubtful=is_mild)


def _is_type_in_graph(alike: Alike, parameter: Parameter, checked: CheckedFile) -> bool:
    """TTK's graph mode takes a dtype's name for what the prototype declares as `Type`."""
    is_kernel_table = Path(alike.home).name.startswith("ttk_kernel_")
    if alike.tool != "ttk" or alike.stated.level != "kernel" or is_kernel_table:
        return False
    return any(
        (attr.name, attr.type) == (parameter.name, "dtype")
        for prototype in checked.catalog.prototypes(alike.folder)
        if operator_key(prototype.op) == operator_key(alike.signature.op)
        for attr in prototype.attrs
    )


def _fits(attr: Attr, declared: str, is_typed: bool) -> bool:
    if attr.type == declared or (attr.type == "list" and declared.startswith("list")):
        return True
    if "dtype" in (attr.type, declared):
        return {attr.type, declared} <= {"dtype", "int", "string"}
    return not is_typed and attr.type.replace("int", "float") == declared

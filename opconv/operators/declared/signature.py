"""What an operator declares, whichever file it was read from."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec import UNSET, Struct

from opconv.model.names import without_keyword_mark

Role = Literal["input", "output", "inout", "attr"]
Kind = Literal["tensor", "scalar", "attr"]
SourceKind = Literal["def", "aicpu", "proto", "binary", "prototype", "ops-info", "header", "doc"]

# How much a signature knows about dtypes and formats:
#   columns  `combinations` holds every legal one
#   partial  `combinations` holds some legal ones, and `dtypes` some legal dtypes; others may be legal too
#   sets     only `Parameter.dtypes` is known, tensor by tensor
#   unknown  nothing is known
Extent = Literal["columns", "partial", "sets", "unknown"]

# A (dtype, format) for each of `Signature.tensors`. None stands for anything.
Combination = tuple[tuple[str | None, str | None], ...]


class Parameter(Struct, frozen=True, gc=False):
    """One parameter. `dtypes` and `formats` are None where the source does not say, and never empty.

    Every input and output of a kernel has the kind `tensor`; `scalar` is an aclScalar. `type` and
    `default` belong to attributes, and `default_text` holds a default that could not be evaluated.
    """

    name: str
    role: Role
    kind: Kind = "tensor"
    optional: bool = False
    is_list: bool = False
    value_depend: bool = False
    shape_from_data: bool = False
    dtypes: tuple[str, ...] | None = None
    formats: tuple[str, ...] | None = None
    type: str | None = None
    default: Any = UNSET
    default_text: str | None = None
    c_type: str | None = None
    line: int | None = None


class UnreadDeclaration(Struct, frozen=True):
    """A file that declares an operator, but not in a way that can be read without compiling it."""

    op: str
    path: Path
    reason: str
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Signature:
    """A kernel (inputs, outputs, then attributes) or an aclnn API (in C order).

    It describes all registered chips together; `on` narrows it to one. `chips` is None where the
    source does not list them all. `runtime_support` means that code in the operator may accept or
    refuse other combinations than those declared. `interfaces` are names that a definition gives its
    kernel in place of the one derived from `op`.
    """

    op: str
    level: Literal["kernel", "api"]
    parameters: tuple[Parameter, ...]
    path: Path
    source: SourceKind
    line: int | None = None
    extent: Extent = "unknown"
    combinations: tuple[Combination, ...] = ()
    chips: tuple[str, ...] | None = None
    runtime_support: bool = False
    interfaces: tuple[str, ...] = ()
    per_chip: "dict[str, Signature]" = field(default_factory=dict, repr=False)
    aicpu: "Signature | UnreadDeclaration | None" = field(default=None, repr=False)

    def on(self, chip: str | None) -> "Signature":
        """The signature on one chip; for None or a chip that is not registered, on any chip."""
        return self.per_chip.get(chip or "", self)

    @cached_property
    def inputs(self) -> tuple[Parameter, ...]:
        return tuple(p for p in self.parameters if p.role in ("input", "inout"))

    @cached_property
    def outputs(self) -> tuple[Parameter, ...]:
        return tuple(p for p in self.parameters if p.role in ("output", "inout"))

    @cached_property
    def attrs(self) -> tuple[Parameter, ...]:
        return tuple(p for p in self.parameters if p.role == "attr")

    @cached_property
    def tensors(self) -> tuple[Parameter, ...]:
        """The parameters that a combination speaks of, in its order."""
        return tuple(p for p in self.parameters if p.kind == "tensor")

    def parameter_for(self, key: str) -> Parameter | None:
        """The attribute, or else the input, that an attribute key of a case gives a value to."""
        known = self._settable
        if key in known:
            return known[key]
        plain = without_keyword_mark(key)
        return known.get(plain) or known.get({"axis": "axes", "axes": "axis"}.get(plain, plain))

    @cached_property
    def _settable(self) -> dict[str, Parameter]:
        return {p.name: p for p in (*self.inputs, *self.attrs)}


Declaration = Signature | UnreadDeclaration


class Found(Struct, frozen=True):
    """The answer to a look-up. With `unreadable` set, `signature` is from a lesser source, or None.

    `one_of_several` means that it was found by its name, which other folders have too.
    """

    signature: Signature | None
    unreadable: UnreadDeclaration | None
    folder: Path
    own_folder: bool = False
    one_of_several: bool = False


class ChipRow(Struct, frozen=True):
    """One product in a README. `chip` is None for an unknown product, `supported` for an unclear mark."""

    product: str
    chip: str | None
    supported: bool | None
    line: int


class ParameterRow(Struct, frozen=True):
    """One row of a parameter table.

    `dtypes` is None where the cell is prose or empty. `unknown_words` are the words of a dtype list
    that name no dtype, as written. `same_as` is the parameter that the cell refers to instead.
    `cells` are all those of the row, with their markup.
    """

    name: str
    line: int
    role: Role | None = None
    optional: bool = False
    dtypes: tuple[str, ...] | None = None
    unknown_words: tuple[str, ...] = ()
    same_as: str | None = None
    formats: tuple[str, ...] | None = None
    cells: tuple[str, ...] = ()


class Readme(Struct, frozen=True):
    """The tables of an operator's README. A table that is not there is None.

    `prose` is the text around the parameter table.
    """

    path: Path
    chips: tuple[ChipRow, ...] | None = None
    parameters: tuple[ParameterRow, ...] | None = None
    parameters_line: int | None = None
    prose: str = ""

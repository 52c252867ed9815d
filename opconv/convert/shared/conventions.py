"""How a tool wants a bound case to be stated, named and filed."""

from collections.abc import Callable, Hashable

from opconv.convert.casefile import Remark
from opconv.language import tr
from opconv.model.case import Case, Level
from opconv.model.names import class_name
from opconv.operators.declared.signature import Found, Signature

# A name becomes part of folder and file names, which end at 255 bytes.
LONGEST_NAME = 200


class Conventions:
    """The defaults take any case as it is. Each tool overrides what differs."""

    writer_names_cases = False
    without_reference: Remark | None = None  # what the tool makes of a case that has none

    @property
    def why_split(self) -> str:
        return tr("the tool cannot load these cases from one file")

    def level_for(self, level: Level) -> Level:
        return level

    def check(self, case: Case) -> None:
        """Raises Unreadable for a case that the tool cannot state, before any other reason is given."""

    def needs_adapting(self, case: Case) -> bool:
        """Whether binding has left one of the tool's own cases in a form that its file cannot state."""
        return False

    def adapted(self, case: Case, signature: Signature | None, dialect: str | None) -> Case:
        """The nearest case that the tool runs. Reading the written file back shows what was changed."""
        return case

    def with_reference(self, case: Case, torch_twin: Callable[[Case], str | None]) -> Case:
        return case

    def kernel_name(self, op: str, signature: Signature | None, found: Found | None) -> str:
        return signature.op if signature else class_name(op)

    def name_key(self, name: str) -> str:
        """What must be unique in a file."""
        return name

    def repeat_key(self, case: Case) -> Hashable:
        """What the tool refuses to find twice in a file; None if it loads repeats."""
        return None

    def takes_name(self, case: Case) -> bool:
        return True

    def numbered_name(self, case: Case, number: int) -> str:
        return f"{case.name}_{number}"

    def customary_folder(self, op: str, arch: str | None) -> str | None:
        """The folder below tests/st."""
        return arch

    def customary_stem(self, op: str, level: Level, arch: str | None, dialect: str | None) -> str:
        return f"{op}_case"

    def fill_stem(self, tool: str, op: str, level: Level) -> str:
        return f"{tool}_{op}_fill"

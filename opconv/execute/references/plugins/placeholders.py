"""What a plugin may name but not use: the vendor's device side, and packages that are not installed."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar, NoReturn

from opconv.execute.errors import Skip
from opconv.language import in_both, tr_later

_OPERATORS = "add sub mul matmul truediv floordiv mod pow and xor lshift rshift"
_USES = "bool int float index complex len iter contains setitem neg abs invert lt le gt ge array"


class Placeholder:
    """It can be stored and passed on. Anything that would need its value ends the case in a skip.

    While a file is imported, or a device call recorded, it can also be called, as set-up lines do.
    """

    may_be_called: ClassVar[bool] = False
    # Kept, since a plugin that catches every exception would go on to a result of its own making.
    refusals: ClassVar[list[Skip]] = []

    def __init__(self, name: str, reason: str) -> None:
        self._name, self._reason = name, reason

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        self.refusals.append(Skip(in_both(lambda reason: reason.format(name=self._name), self._reason)))
        raise self.refusals[-1]

    def __getattr__(self, name: str) -> "Placeholder":
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(f"{self._name}.{name}", self._reason)

    def __call__(self, *_: Any, **__: Any) -> "Placeholder":
        return self if self.may_be_called else self._refuse()

    __enter__ = __call__

    def __exit__(self, *_: Any) -> None:
        pass

    # Annotations subscript and unite types.
    __getitem__ = __or__ = __ror__ = __call__

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type("Unavailable", (), {"__init__": self._refuse, "__call__": self._refuse}),)

    def __eq__(self, other: object) -> bool:
        return self._name == other._name if isinstance(other, Placeholder) else self._refuse()

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return self._name


for _use in (*_USES.split(), *(side + name for name in _OPERATORS.split() for side in ("", "r"))):
    setattr(Placeholder, f"__{_use}__", Placeholder._refuse)


class Lenient:
    """An object of the device side. What a subclass does not give it is a placeholder."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(
            f"{self._name}.{name}", tr_later("the plugin uses {name}, which only a device has")
        )


class StandIn(ModuleType):
    """A package with any submodule and any name: those that `lookup` knows, and placeholders."""

    def __init__(self, name: str, reason: str, lookup: Callable[[str], Any]) -> None:
        super().__init__(name)
        self._reason, self._lookup = reason, lookup

    def __getattr__(self, name: str) -> Any:
        if (found := self._lookup(name)) is not None:
            return found
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return Placeholder(f"{self.__name__}.{name}", self._reason)

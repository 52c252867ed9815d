"""How an operator is declared: its parameters, its family, and the family's options."""

from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec

from opconv.model.case import Shape
from opconv.operators.shapes.call import Call

Options = ParamSpec("Options")


class Row(NamedTuple):
    operators: list[str]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    list_input: int | None
    family: Callable[..., Shape | list[Shape]]
    options: dict[str, Any]


def row(
    operators: str,
    form: str,
    family: Callable[Concatenate[Call, Options], Shape | list[Shape]],
    *_: Options.args,
    **options: Options.kwargs,
) -> Row:
    """`form` is `inputs -> outputs`, or the inputs alone for one output that the family shapes.

    Inputs are named in order, and `x[]` is a list. An output is `*` for the family's result, the name of
    an input whose shape it has, `1` for a single number, or `?` for one that is not judged.
    """
    inputs, _arrow, outputs = form.partition("->")
    names = inputs.split()
    lists = [place for place, name in enumerate(names) if name.endswith("[]")]
    return Row(
        operators.split(),
        tuple(name.removesuffix("[]") for name in names),
        tuple(outputs.split()) or ("*",),
        lists[0] if len(lists) == 1 else None,
        family,
        options,
    )

"""One operator's row, and the notation in which the tables are written."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from opconv.model.case import Level, Shape

ShapeRule = Callable[..., Shape | list[Shape]]  # takes an `OpCall` and the row's options


class Domain(NamedTuple):
    """The data that makes a sound test of an operator."""

    floats: tuple[float, float] | None = (-4, 4)  # None if no plain range will do
    second_integers: tuple[int, int] | None = None  # nothing is defined for a second input outside these
    needs_specials: bool = False  # finite data would test only half of the operator
    adds_up: Literal["sum", "mean"] | None = None  # many terms are added, so rounding errors grow
    fills_between: tuple[str, str] | None = None  # the attributes that bound what it writes, the last open


DOMAINS = {
    "any": Domain(),
    "positive": Domain((0.125, 0.875)),
    "within one": Domain((-0.875, 0.875)),
    "above one": Domain((1.125, 10)),
    "not zero": Domain((0.5, 4)),
    "divisor": Domain((0.5, 4), (1, 10)),
    "power": Domain((0.125, 0.875), (0, 2)),
    "shift": Domain(second_integers=(0, 7)),
    "structured": Domain(None),  # such as a positive definite matrix, or an image
    "specials": Domain(needs_specials=True),
    "sum": Domain(adds_up="sum"),
    "mean": Domain(adds_up="mean"),
    "fills": Domain(fills_between=("from", "to")),
}


class OutputRule(NamedTuple):
    """The two halves of an output in a row's form. `ops` explains them."""

    shape: str
    dtype: str


class Op(NamedTuple):
    names: tuple[str, ...]  # of kernels, aclnn APIs and torch functions
    inputs: tuple[str, ...]
    lists: tuple[str, ...]  # the inputs that are tensor lists
    outputs: tuple[OutputRule, ...]
    rule: ShapeRule | None
    options: dict[str, Any]
    domain: Domain
    dtype_attr: str | None
    at_most: bool
    keeps_format: bool


def ops(
    names: str,
    form: str,
    rule: ShapeRule | None = None,
    *,
    domain: str = "any",
    dtype_attr: str | None = None,
    at_most: bool = False,
    keeps_format: bool = True,
    **options: Any,
) -> list[Op]:
    """A row for each word of `names`. `=` joins the names of one operator, as in `Mod=aclnnFmodTensor`.

    `form` is `inputs -> outputs`. Inputs are named in order, and `x[]` is a list. Attributes, and scalars
    at the end that change no output, are left out. Without `->` there is one output: `*` if there is a
    rule, and else the first input. An output is `shape` or `shape:dtype`.

    shape  `x`      the shape of that input, and its dtype unless another is given
           `x+y`    these inputs broadcast together, and their promoted dtype
           `*`      what `rule` gives when called with `options`, in the first input's dtype
           `1`, `?` one number; a shape that is not known
    dtype  a dtype's name, `x` or `x+y`; `?` if it is not known; or a word of `inference.DTYPE_RULES`

    `domain` is a key of `DOMAINS`. `dtype_attr` is the attribute that, where the case has it, names the first
    output's dtype. With `at_most` the true shape depends on the data, and the rule gives the largest. Unless
    `keeps_format` is false, an output has the format of the input that it comes from, if it has that rank.
    """
    stated, _, results = form.partition("->")
    inputs = tuple(stated.replace("[]", "").split())
    lists = tuple(name[:-2] for name in stated.split() if name.endswith("[]"))
    words = results.split() or ["*" if rule else inputs[0]]
    outputs = tuple(OutputRule(*word.partition(":")[::2]) for word in words)
    shared = inputs, lists, outputs, rule, options, DOMAINS[domain], dtype_attr, at_most, keeps_format
    return [Op(tuple(word.split("=")), *shared) for word in names.split()]


def each(pattern: str, words: str) -> str:
    """Names for `ops`: `each("aclnn{}", "Sin Cos")` is `aclnnSin aclnnCos`. `{lower}` is in lower case."""
    return "".join(
        f" {pattern.replace('{}', word).replace('{lower}', word.lower())} " for word in words.split()
    )


def aclnn(words: str) -> str:
    return each("aclnn{}", words)


def namesakes(words: str) -> str:
    """Operators whose kernel, API and torch function are named alike: `Sin=aclnnSin=torch.sin`."""
    return each("{}=aclnn{}=torch.{lower}", words)


def level_of(name: str) -> Level:
    return "framework" if "." in name else "api" if name.startswith("aclnn") else "kernel"

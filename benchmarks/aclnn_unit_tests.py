"""Turn the op_api unit tests of checkouts into canonical API cases, each with what its test expects.

Usage: python benchmarks/aclnn_unit_tests.py ops-math ops-nn > aclnn-tests.jsonl

Only tests that spell their arguments out are read. This shares no code with opconv's C++ interpreter,
because the result is what that interpreter is measured against.
"""

import operator
import re
import sys
from collections import ChainMap, Counter
from pathlib import Path
from typing import Any, NamedTuple

import tree_sitter_cpp
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from opconv.model.case import Absent, Attr, Case, OperandList, Scalar, Source, Storage, Tensor, attr_type
from opconv.model.codec import encode_cases
from opconv.model.data import Constant, jsonable
from opconv.model.dtypes import DTYPE_CODES, dtype_name
from opconv.operators.binding.binder import bind
from opconv.operators.chips import arch_folder
from opconv.operators.declared.catalog import Catalog

PARSER = Parser(Language(tree_sitter_cpp.language()))
DEFAULT_CHIP = "ascend910b"  # what the tests' stand-in for the platform starts with
ARCH_CHIPS = {"1001": "910", "2002": "310p", "2201": "910b", "3002": "310b", "3510": "950"}
NUMBER_TYPES = re.compile(r"u?int\d*(_t)?|float|double|bool|size_t")
OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "==": operator.eq, "!=": operator.ne,
    "/": lambda a, b: type(a + b)(a / b), "<": operator.lt, "<=": operator.le,
    "&&": lambda a, b: a and b, "||": lambda a, b: a or b,
}  # fmt: skip
KEEPS_DESCRIPTION = {"ValueRange", "Precision", "Value", "ValidCount", "ToAclTypeRawPtr", "ToAclType", "get"}


class NotLiteralError(Exception):
    pass


class Name(NamedTuple):
    """An enumerator or status code."""

    text: str


class Typed(NamedTuple):
    value: Any
    dtype: str


class Call(NamedTuple):
    api: str
    arguments: list[Any]
    chip: str | None = None


def text(node: Node) -> str:
    return node.text.decode(errors="replace")


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.value if isinstance(value, Typed) else value


def dtype_of(name: Name) -> str:
    word = name.text.removeprefix("ACL_").removeprefix("DT_")
    return dtype_name(word) or word.lower()


def number(source: str) -> Typed:
    source = source.lower().replace("'", "")
    if "x" not in source and re.search("[.ef]", source):
        return Typed(float(source.rstrip("fl")), "float32" if source.endswith("f") else "float64")
    value = int(source.rstrip("ul"), 0)
    return Typed(value, "int64" if "l" in source or abs(value) >= 2**31 else "int32")


def tensor(shape=(1, 1, 16, 16), dtype=None, format=None, strides=(), offset=0, stored=()) -> Tensor:
    if isinstance(shape, Tensor):
        return shape
    if min([*shape, *strides, *stored, offset]) < 0 or (strides and len(strides) != len(shape)):
        raise NotLiteralError  # no case file can say that
    storage = Storage(None, tuple(stored) or None, tuple(strides) or None, offset or 0)
    return Tensor(
        dtype=dtype_of(dtype) if dtype else "float32",
        shape=tuple(shape),
        format=format.text.removeprefix("ACL_").removeprefix("FORMAT_") if format else "NCHW",
        storage=None if storage == Storage() else storage,
    )


def construct(kind: str, arguments: list[Any]) -> Any:
    """`kind(arguments)`, which is also what a cast or a declaration does."""
    kind = re.sub(r"\b(const|static|constexpr|class)\b|\w+::|[\s&]", "", kind)
    values = plain(arguments)
    if kind == "TensorDesc":
        return tensor(*values)
    if kind == "ScalarDesc" and not isinstance(values[0], Scalar):
        dtype = dtype_of(values[1]) if values[1:] else arguments[0].dtype
        return Scalar(dtype=dtype, data=Constant(jsonable(values[0])))
    if NUMBER_TYPES.fullmatch(kind):
        if isinstance(values[0], Name):
            values = [DTYPE_CODES[dtype_of(values[0])]]
        convert = {"bool": bool, "float": float, "double": float}.get(kind, int)
        return Typed(convert(values[0]), dtype_name(kind) or "uint64")
    if re.fullmatch(r"\w+(Array|List)Desc|vector<.*>", kind):
        items = [arguments[1]] * values[0] if len(values) == 2 else arguments[0] if values else []
        if isinstance(items, OperandList):
            return items
        if kind == "TensorListDesc":
            return OperandList(items=tuple(items))
        inner = kind[7:-1] if kind.startswith("vector") else ""
        return [declared(inner, item) for item in items]
    if len(arguments) == 1 and re.fullmatch(r"|auto|acl\w+\*?|char\*|string|ScalarDesc|SocVersion", kind):
        return arguments[0]
    raise NotLiteralError


def declared(kind: str, value: Any) -> Any:
    return construct(kind, value if kind == "TensorDesc" and isinstance(value, list) else [value])


class TestFile:
    """Follows the tests of one file in order, because the chip that one sets stays set."""

    def __init__(self, source: bytes, constants: dict[str, Typed]) -> None:
        self.chip = DEFAULT_CHIP
        self.helpers: dict[str, Node] = {}
        self.tests: list[tuple[str, Node]] = []
        self.names: ChainMap[str, Any] = ChainMap(dict(constants))
        self.expected: list[tuple[Call, str, int]] = []
        self.collect(PARSER.parse(source).root_node)

    def collect(self, node: Node) -> None:
        if node.type == "function_definition" and (body := node.child_by_field_name("body")):
            head = text(node.child_by_field_name("declarator"))
            if test := re.match(r"TEST(?:_F)?\s*\(\s*\w+\s*,\s*(\w+)", head):
                if not test[1].startswith("DISABLED_"):
                    self.tests.append((test[1], body))
            else:
                self.helpers[head.partition("(")[0].strip()] = node
        elif node.type == "declaration":
            self.statement(node)
        elif node.type != "preproc_if":  # `#if 0`, or a flag that the usual build lacks
            for child in node.named_children:
                self.collect(child)

    def run(self, body: Node) -> list[tuple[Call, str, int]]:
        self.expected = []
        for name in ("SetUpTestCase", "SetUp"):
            if name in self.helpers:
                self.statement(self.helpers[name].child_by_field_name("body"))
        self.statement(body)
        return self.expected

    def statement(self, node: Node) -> bool:
        """True if it leaves the function."""
        try:
            return self.follow(node)
        except (NotLiteralError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            words = set(re.findall(r"\w+", text(node)))
            if node.type == "declaration":
                words = set(re.findall(r"\w+", text(node).partition("=")[0]))
                words |= set(re.findall(r"&(\w+)", text(node)))
            elif words & {"TestPrecision", "cout", "EXPECT_EQ"} and node.type == "expression_statement":
                return False
            for word in words & self.names.keys():  # it may have changed whatever it names
                self.assign(word, NotLiteralError)
            return bool(words & {"return", "GTEST_SKIP"})

    def follow(self, node: Node) -> bool:
        field = node.child_by_field_name
        if node.type == "compound_statement":
            self.names = self.names.new_child()
            left = any(self.statement(child) for child in parts(node))
            self.chip = self.names.maps[0].get("chip before", self.chip)
            self.names = self.names.parents
            return left
        if node.type == "declaration":
            for declarator in node.children_by_field_name("declarator"):
                self.declare(text(field("type")), declarator)
        elif node.type == "expression_statement":
            for child in parts(node):
                self.value(child)
        elif node.type == "if_statement":
            if plain(self.value(parts(field("condition"))[0])):
                return self.statement(field("consequence"))
            return bool(field("alternative")) and self.statement(parts(field("alternative"))[0])
        elif node.type == "for_range_loop":
            for item in self.value(field("right")):
                self.names[text(field("declarator")).strip("& ")] = item
                self.statement(field("body"))
        elif node.type == "for_statement" and "++" in text(field("update")):
            self.follow(field("initializer"))
            counter = text(field("update")).strip("+")
            while plain(self.value(field("condition"))) and plain(self.names[counter]) < 64:
                self.statement(field("body"))
                self.names[counter] = Typed(plain(self.names[counter]) + 1, "int32")
        elif node.type != "return_statement":
            raise NotLiteralError
        return node.type == "return_statement"

    def declare(self, kind: str, node: Node) -> None:
        target, given = node.child_by_field_name("declarator"), node.child_by_field_name("value")
        name = re.findall(r"\w+", text(target or node))[0]
        self.names[name] = NotLiteralError
        if kind.endswith("Manager"):
            self.names.maps[0].setdefault("chip before", self.chip)
            self.set_chip(Name(re.findall(r"\w+", text(node))[-1]))
        elif node.type == "function_declarator":  # `TensorDesc out(self)` reads as one
            arguments = parts(node.child_by_field_name("parameters"))
            self.names[name] = construct(kind, [self.named(text(item)) for item in arguments])
        elif given.type == "argument_list":
            self.names[name] = construct(kind, self.values(given))
        elif re.search(r"[*\[]", text(target)):
            self.names[name] = self.value(given)
        else:
            self.names[name] = declared(kind, self.value(given))

    def set_chip(self, name: Name) -> None:
        arch = name.text.removeprefix("DAV_")
        self.chip = f"ascend{ARCH_CHIPS[arch]}" if arch in ARCH_CHIPS else name.text.lower()

    def assign(self, name: str, value: Any) -> None:
        next(scope for scope in self.names.maps if name in scope)[name] = value

    def named(self, name: str) -> Any:
        name = name.rpartition("::")[2]
        if self.names.get(name, NotLiteralError) is not NotLiteralError:
            return self.names[name]
        if re.match("ACL|ASCEND|DAV_", name):
            return Name(name.replace("ACLNN_SUCCESS", "ACL_SUCCESS"))
        raise NotLiteralError

    def values(self, node: Node) -> list[Any]:
        return [self.value(child) for child in parts(node)]

    def value(self, node: Node) -> Any:
        field = node.child_by_field_name
        match node.type:
            case "number_literal":
                return number(text(node))
            case "true" | "false":
                return Typed(node.type == "true", "bool")
            case "null":
                return None
            case "string_literal":
                return text(node)[1:-1]
            case "identifier" | "qualified_identifier":
                return self.named(text(node))
            case "initializer_list":
                return self.values(node)
            case "parenthesized_expression":
                return self.value(parts(node)[0])
            case "cast_expression" | "compound_literal_expression":
                return declared(text(field("type")), self.value(field("value")))
            case "subscript_expression":
                return self.value(field("argument"))[plain(self.values(field("indices")))[0]]
            case "unary_expression" if text(node).startswith("-"):
                value = self.value(field("argument"))
                return Typed(-value.value, value.dtype)
            case "binary_expression":
                left, right = self.value(field("left")), self.value(field("right"))
                result = OPERATORS[text(field("operator"))](plain(left), plain(right))
                return Typed(result, left.dtype if isinstance(left, Typed) else "bool")
            case "assignment_expression" if text(field("operator")) == "=":
                old, new = self.names[text(field("left"))], self.value(field("right"))
                self.assign(text(field("left")), Typed(new.value, old.dtype) if type(old) is Typed else new)
                return new
            case "call_expression":
                return self.call(field("function"), field("arguments"))
        raise NotLiteralError

    def call(self, function: Node, arguments: Node) -> Any:
        if function.type == "field_expression":
            method, owner = text(function.child_by_field_name("field")), parts(function)[0]
            if method == "GetSocVersion":
                return Name(self.chip.upper())
            if method.startswith("TestGetWorkspaceSize") and "nullptr" not in text(arguments):
                return self.value(owner)._replace(chip=self.chip)
            if method == "size":
                return Typed(len(self.value(owner)), "uint64")
            if method in KEEPS_DESCRIPTION:
                return self.value(owner)
            raise NotLiteralError
        name = re.sub(r"^(\w+::)+", "", text(function))
        if name == "OP_API_UT":
            api, inputs, outputs, *rest = parts(arguments)
            return Call(text(api), [*self.value(inputs), *self.value(outputs), *map(self.value, rest)])
        values = self.values(arguments)
        if name in ("INPUT", "OUTPUT"):
            return values
        if name.startswith("SetPlatform"):
            return self.set_chip(values[0])
        if re.fullmatch("(EXPECT|ASSERT)_(EQ|NE)", name):
            call, status = sorted(values, key=lambda value: not isinstance(value, Call))
            if call.chip and (name.endswith("EQ") or status.text == "ACL_SUCCESS"):
                wanted = status.text if name.endswith("EQ") else "any failure"
                self.expected.append((call, wanted, function.start_point.row + 1))
            return None
        if name in self.helpers:
            return self.call_helper(self.helpers[name], values)
        return construct(re.sub(r"^\w+_cast<(.*)>$", r"\1", name), values)

    def call_helper(self, helper: Node, values: list[Any]) -> None:
        if text(helper.child_by_field_name("type")) != "void" or len(self.names.maps) > 20:
            raise NotLiteralError
        given = {}
        parameters = parts(helper.child_by_field_name("declarator").child_by_field_name("parameters"))
        for place, parameter in enumerate(parameters):
            field = parameter.child_by_field_name
            value = values[place] if place < len(values) else self.value(field("default_value"))
            given[text(field("declarator")).strip("&* ")] = declared(text(field("type")), value)
        self.names = self.names.new_child(given)
        self.statement(helper.child_by_field_name("body"))
        self.names = self.names.parents


def as_case(call: Call, signature: Any) -> Case | None:
    """None if the arguments are not those of the API."""
    if len(call.arguments) != len(signature.parameters):
        return None
    sides: dict[str, list[Any]] = {"inputs": [], "outputs": [], "attrs": []}
    steps = []
    for parameter, value in zip(signature.parameters, plain(call.arguments), strict=True):
        side = {"attr": "attrs", "output": "outputs"}.get(parameter.role, "inputs")
        steps.append(f"{side}[{len(sides[side])}]")
        if side != "attrs" and (value is None or isinstance(value, Tensor | Scalar | OperandList)):
            sides[side].append(replace(value or Absent(), name=parameter.name))
        elif side == "attrs" and isinstance(value, Name) and parameter.type == "dtype":
            sides[side].append(Attr(name=parameter.name, type="dtype", value=dtype_of(value)))
        elif side == "attrs" and isinstance(value, int | float | str | list | None):
            sides[side].append(Attr(name=parameter.name, type=attr_type(value), value=jsonable(value)))
        else:
            return None
    case = Case("", call.api, "api", call=tuple(steps), **{side: tuple(sides[side]) for side in sides})
    return None if bind(case, signature) is case else case


def shared_constants(root: Path) -> dict[str, Typed]:
    """The numbers that the checkout's common API headers name, such as the kinds of cube arithmetic."""
    headers = [path.read_text(errors="replace") for path in sorted(root.glob("common/inc/op_api/*.h"))]
    found = re.findall(r"const\w* u?int\w* ([A-Z]\w+) = (-?\d+);", "".join(headers))
    return {name: Typed(int(value), "int32") for name, value in found}


def is_built(path: Path) -> bool:
    rules = path.with_name("CMakeLists.txt")
    added = not rules.exists() or re.search(r"(?m)^\s*add_modules_ut_sources.*OP_API", rules.read_text())
    return bool(added) and path.name.startswith("test_aclnn_")


def main(checkouts: list[str]) -> None:
    catalog, counts = Catalog(), Counter[str]()
    for root in map(Path, checkouts):
        constants = shared_constants(root)
        for path in sorted(root.glob("**/tests/ut/**/*.cpp")):
            folder, source = catalog.operator_folder(path), path.read_bytes()
            if folder is None or b"OP_API_UT" not in source:
                continue
            if not is_built(path):
                counts["files that are not built"] += 1
                continue
            file = TestFile(source, constants)
            test_path = path.relative_to(root.parent).as_posix()
            home = folder.absolute().relative_to(root.absolute().parent).as_posix()
            for name, body in file.tests:
                expected = file.run(body)
                counts["tests read" if expected else "tests without a literal call and expectation"] += 1
                for place, (call, status, line) in enumerate(expected):
                    found = catalog.find(call.api, "api", path)
                    case = found and found.signature and as_case(call, found.signature)
                    if not case:
                        counts["calls that fit no declared API"] += 1
                        continue
                    accepted = status == "ACL_SUCCESS"
                    counts["expected successes" if accepted else "expected refusals"] += 1
                    steps = home, "tests/st", arch_folder(call.chip), f"ttk_aclnn_{folder.name}_st.csv"
                    row = "/".join(filter(None, steps))
                    extras = {"check": "aclnn", "accepted": accepted, "status": status}
                    case = replace(
                        case,
                        name=f"{path.stem}.{name}.{place}",
                        chips=(call.chip,),
                        source=Source("ttk", row),
                        extras=extras | {"test": test_path, "line": line},
                    )
                    sys.stdout.buffer.write(encode_cases([case]))
    for what, count in counts.items():
        print(f"{count:7} {what}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))

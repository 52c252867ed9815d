"""What one executor class may do to a call, by following the case's data through its methods."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

ANY = "*"
Key = str | int

_FORMAT_HOOKS = ("get_format", "get_storage_format", "get_storage_shape")
_ATK_CLASSES = {"BaseApi", "AclnnBaseApi", "FunctionApi", "AclnnFunctionApi", "KernelBaseApi", "object"}
_HOLDERS = {"args", "kwargs", "method_args", "method_kwargs"}
_MOVES = {"npu", "cpu", "cuda", "contiguous", "clone", "detach", "requires_grad_"}
_ELEMENTWISE = {
    "abs", "neg", "clamp", "clamp_min", "clamp_max", "clip", "round", "floor", "ceil", "trunc", "sign",
    "remainder", "fmod", "nan_to_num", "masked_fill", "flip", "roll", "tril", "triu", "relu",
    "rand_like", "randn_like", "randint_like", "zeros_like", "ones_like", "full_like", "empty_like",
}  # fmt: skip
_RESHAPING = {
    "transpose_", "t_", "squeeze_", "unsqueeze_", "resize_", "resize_as_", "as_strided_", "set_",
    "swapaxes_", "swapdims_",
}  # fmt: skip
_LIST_CHANGES = {
    "append", "extend", "insert", "pop", "remove", "clear", "reverse", "update", "setdefault", "popitem",
}  # fmt: skip
_READERS = {
    "len", "print", "dict", "list", "tuple", "str", "repr", "isinstance", "hasattr", "type", "sorted", "bool",
    "deepcopy", "info", "debug", "warning", "error", "format", "enumerate", "zip", "reversed", "getattr",
}  # fmt: skip


@dataclass
class Effects:
    """`values` may be changed in a way that keeps a tensor's shape and dtype."""

    arguments: set[Key] = field(default_factory=set)
    values: set[Key] = field(default_factory=set)
    outputs: bool = False
    formats: bool = False
    plain_formats: bool = False  # a `get_format` that always says ND


class _Held(NamedTuple):
    """What an expression stands for.

    `data` is the InputDataset and `holder` its args or kwargs. `argument` is one of those, and `altered`
    is one with other elements. `built` is the base class's result: the C `call`, and the outputs to read.
    """

    kind: Literal["data", "holder", "argument", "altered", "built", "call", "outputs", "device", "backend"]
    key: Key = ANY


def effects_of(node: ast.ClassDef, module: ast.Module, device: str, effects: Effects) -> None:
    """Add to `effects` what the class may do where `self.device` is `device`."""
    lineage = list(_lineage(node, module))
    if None in lineage:  # a base class from another file
        effects.arguments.add(ANY)
        effects.formats = True
    classes = [one for one in lineage if one]
    reader = _Reader(classes, module, device, effects)
    for hook in _FORMAT_HOOKS:
        if method := next(reader.methods(hook), None):
            results = [one.value for one in ast.walk(method) if isinstance(one, ast.Return)]
            is_plain = all(_last_name(result) == "ACL_FORMAT_ND" for result in results)
            effects.plain_formats |= is_plain
            effects.formats |= not is_plain
    builds_call = any("Aclnn" in _last_name(base) for one in classes for base in one.bases)
    try:
        for hook in ("__init__", "init_by_input_data", *(["__call__"] if builds_call else [])):
            if method := next(reader.methods(hook), None):
                starts = hook == "init_by_input_data"
                returned = reader.follow(method, [None, _Held("data") if starts else None], {})
                if starts and builds_call and returned != _Held("built"):
                    effects.arguments.add(ANY)
    except RecursionError:
        effects.arguments.add(ANY)


def _lineage(node: ast.ClassDef, module: ast.Module) -> Iterator[ast.ClassDef | None]:
    yield node
    earlier = {
        one.name: one for one in module.body if isinstance(one, ast.ClassDef) and one.lineno < node.lineno
    }
    for base in map(_last_name, node.bases):
        if base in earlier:
            yield from _lineage(earlier[base], module)
        elif base not in _ATK_CLASSES:
            yield None


def _last_name(node: ast.AST | None) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _key(node: ast.expr) -> Key:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str | int) else ANY


class _Reader:
    def __init__(
        self, classes: list[ast.ClassDef], module: ast.Module, device: str, effects: Effects
    ) -> None:
        self._classes, self._device, self._effects = classes, device, effects
        self._functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
        self._open: list[ast.FunctionDef] = []
        self._names: dict[str, set[_Held | None]] = {}
        self._fields: dict[str, _Held] = {"device": _Held("device"), "backend": _Held("backend")}
        self._returned: set[_Held | None] = set()
        self._depth = 0  # of branches and loops, in which a name may also keep what it held
        self._has_popped = False

    def methods(self, name: str) -> Iterator[ast.FunctionDef]:
        for node in self._classes:
            found = [one for one in node.body if isinstance(one, ast.FunctionDef) and one.name == name]
            yield from found[-1:]

    def follow(
        self, function: ast.FunctionDef, given: list[_Held | None], named: dict[str, _Held | None]
    ) -> _Held | None:
        if function in self._open:
            return None
        parameters = [one.arg for one in (*function.args.posonlyargs, *function.args.args)]
        if any(one and one.kind in ("data", "holder", "call") for one in given[len(parameters) :]):
            self._effects.arguments.add(ANY)
        outer = self._names, self._returned
        self._names = {
            name: {one} for name, one in (dict(zip(parameters, given, strict=False)) | named).items()
        }
        self._returned = set()
        self._open.append(function)
        self._block(function.body)
        self._open.pop()
        returned = self._returned
        self._names, self._returned = outer
        return _one_of(returned)

    def _block(self, statements: list[ast.stmt]) -> bool:
        """True if it surely leaves the function."""
        return any(self._statement(statement) for statement in statements)

    def _maybe(self, statements: list[ast.stmt]) -> bool:
        self._depth += 1
        leaves = self._block(statements)
        self._depth -= 1
        return leaves

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Return(value):
                self._returned.add(self._value(value))
                return True
            case ast.If(test, body, orelse):
                if (is_true := self._truth(test)) is not None:
                    return self._block(body if is_true else orelse)
                self._value(test)
                return all([self._maybe(body), self._maybe(orelse)])
            case ast.For(target, source, body, orelse):
                self._loop_over(target, source)
                self._maybe([*body, *orelse])
            case ast.Assign(targets, value):
                held = self._value(value)
                for target in targets:
                    self._assign(target, held, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value), value)
            case ast.AugAssign(target, _, value):
                self._value(value)
                if (held := self._value(target)) and held.kind == "argument":
                    self._effects.values.add(held.key)
                elif held:
                    self._change(held, ANY)
                elif not isinstance(target, ast.Name):
                    self._assign(target, None, value)
            case ast.Delete(targets):
                for target in targets:
                    if isinstance(target, ast.Subscript):
                        self._remove(self._value(target.value), _key(target.slice))
            case ast.FunctionDef(name):
                self._functions.setdefault(name, node)
                self._maybe([one for one in node.body if not isinstance(one, ast.Return)])  # a closure
            case _:
                self._parts(node)
        return False

    def _parts(self, node: ast.AST) -> None:
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.stmt):
                self._maybe([part])
            elif isinstance(part, ast.expr):
                self._value(part)
            else:
                self._parts(part)

    def _loop_over(self, target: ast.expr, source: ast.expr) -> None:
        inner = [self._value(one) for one in ast.walk(source) if isinstance(one, ast.Name | ast.Attribute)]
        self._value(source)
        kinds = {one.kind: one for one in inner if one}
        item = (
            kinds.get("outputs")
            or kinds.get("argument")
            or (_Held("argument") if "holder" in kinds else None)
        )
        last = target.elts[-1] if isinstance(target, ast.Tuple) and target.elts else target
        self._assign(target, None, source)
        self._assign(last, item, source)

    def _truth(self, test: ast.expr) -> bool | None:
        """None unless the device alone decides it."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (is_true := self._truth(operand)) is None else not is_true
            case ast.BoolOp(operator, parts):
                truths, decisive = set(map(self._truth, parts)), isinstance(operator, ast.Or)
                return decisive if decisive in truths else None if None in truths else not decisive
            case ast.Compare(left, [operator], [right]) if self._value(left) == _Held("device"):
                try:
                    other = ast.literal_eval(right)
                    found = self._device in other if isinstance(operator, ast.In | ast.NotIn) else None
                except (ValueError, TypeError):
                    return None
                is_true = self._device == other if found is None else found
                return is_true != isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot)
        return None

    def _assign(self, target: ast.expr, held: _Held | None, source: ast.expr) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = {held} | (self._names.get(name, set()) if self._depth else set())
            case ast.Tuple(parts) | ast.List(parts):
                sources = source.elts if isinstance(source, ast.Tuple) else []
                for place, part in enumerate(parts):
                    if len(sources) == len(parts):
                        self._assign(part, self._value(sources[place]), sources[place])
                    elif held == _Held("built"):
                        self._assign(part, None if place else _Held("call"), source)
                    else:
                        is_holder = held == _Held("holder")
                        self._assign(part, _Held("argument", place) if is_holder else None, source)
            case ast.Attribute(_, "output_info_list"):
                # One list of all the outputs only says what the API's signature says too.
                listed = source.elts[0] if isinstance(source, ast.List) and len(source.elts) == 1 else source
                self._effects.outputs |= self._value(listed) != _Held("outputs")
            case ast.Attribute(ast.Name("self"), name):
                if held:
                    self._fields.setdefault(name, held)
            case ast.Attribute(owner, name):
                if name in ("aclnn_name", "inputs"):
                    self._effects.arguments.add(ANY)
                elif name not in ("requires_grad", "output_packages"):
                    self._change(self._value(owner), ANY)
            case ast.Subscript(owner, index):
                self._store(self._value(owner), _key(index), held)

    def _store(self, owner: _Held | None, key: Key, held: _Held | None) -> None:
        if owner and owner.kind == "argument":
            self._effects.values.add(owner.key)
        elif owner == _Held("holder") and held == _Held("altered", key):
            self._effects.values.add(key)
        elif owner != _Held("holder") or held != _Held("argument", key):
            self._change(owner, key)

    def _remove(self, owner: _Held | None, key: Key) -> None:
        self._change(owner, key if isinstance(key, str) else ANY)  # later positions shift

    def _change(self, owner: _Held | None, key: Key) -> None:
        if owner is None or owner.kind in ("device", "altered"):
            return
        if owner.kind == "outputs":
            self._effects.outputs = True
        else:
            self._effects.arguments.add(key if owner.kind == "holder" else owner.key)

    def _value(self, node: ast.expr | None) -> _Held | None:
        match node:
            case None | ast.Constant():
                return None
            case ast.Name(name):
                return _one_of(self._names.get(name, set()))
            case ast.Attribute(_, "output_info_list"):
                return _Held("outputs")
            case ast.Attribute(ast.Name("self"), name):
                return self._fields.get(name)
            case ast.Attribute(owner, name):
                held = self._value(owner)
                if held == _Held("data") and name in _HOLDERS:
                    return _Held("holder")
                if held == _Held("backend") and name == "input_args":
                    return _Held("call")
                return held if held == _Held("outputs") or name == "data" else None
            case ast.Subscript(owner, index):
                held = self._value(owner)
                if held == _Held("holder"):
                    return _Held("argument", _key(index))
                return held if held == _Held("outputs") else None
            case ast.Tuple([first, second]):
                self._value(second)
                return _Held("built") if self._value(first) == _Held("call") else None
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Mod(), ast.Constant(int())):
                return _altered(self._value(left))
            case ast.IfExp(test, body, orelse):
                is_true = self._truth(test)
                branches = [body, orelse] if is_true is None else [body if is_true else orelse]
                return _one_of(set(map(self._value, branches)))
            case ast.Call():
                return self._call(node)
        self._parts(node)
        return None

    def _call(self, node: ast.Call) -> _Held | None:
        name, given = _last_name(node.func), [self._value(one) for one in node.args]
        named = {one.arg or "": self._value(one.value) for one in node.keywords}
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super")) | ast.Name("AclnnBaseApi")):
                method = next((one for one in self.methods(name) if one not in self._open), None)
                if method:
                    return self.follow(method, [None, *given], named)
                return _Held("built") if name == "init_by_input_data" else None
            case ast.Attribute(ast.Name("self")) if method := next(self.methods(name), None):
                is_static = "staticmethod" in map(_last_name, method.decorator_list)
                return self.follow(method, given if is_static else [None, *given], named)
            case ast.Name() if name in self._functions:
                return self.follow(self._functions[name], given, named)
            case ast.Attribute(owner) if held := self._value(owner):
                return self._method(held, name, node)
        if name.endswith("GetWorkspaceSize"):
            self._effects.arguments.add(ANY)
        named.pop("", None)  # `**kwargs` passes a copy
        if name not in _READERS:
            for one in (*given, *named.values()):
                if one and one.kind in ("data", "holder", "call", "outputs"):
                    self._change(one, ANY)
        first = given[0] if given else None
        if name.endswith("_") and first and first.kind == "argument":
            self._effects.values.add(first.key)
        if name.startswith("c_"):  # a ctypes value of the same number
            return first
        return _altered(first) if name in _ELEMENTWISE and "dtype" not in named else None

    def _method(self, owner: _Held, name: str, node: ast.Call) -> _Held | None:
        first = _key(node.args[0]) if node.args else ANY
        if owner.kind == "holder" and name == "get":
            return _Held("argument", first)
        if owner.kind == "call" and name == "pop" and not (node.args or self._has_popped or self._depth):
            self._has_popped = True  # the output that ATK added, which an in-place API does not take
        elif name in _LIST_CHANGES or name in _RESHAPING:
            self._remove(owner, first if name in ("pop", "setdefault") else ANY)
        elif owner.kind in ("argument", "altered"):
            if name in _MOVES or (name == "to" and _is_only_device(node)):
                return owner
            if name.endswith("_") and owner.kind == "argument":
                self._effects.values.add(owner.key)
            return _altered(owner) if name in _ELEMENTWISE or name.endswith("_") else None
        return None


def _is_only_device(call: ast.Call) -> bool:
    words = [*map(ast.unparse, call.args), *(one.arg or "" for one in call.keywords)]
    return all(any(mark in word for mark in ("device", "npu'", "npu:", "'cpu'")) for word in words)


def _altered(held: _Held | None) -> _Held | None:
    return _Held("altered", held.key) if held and held.kind in ("argument", "altered") else None


def _one_of(choices: set[_Held | None]) -> _Held | None:
    """What may be any of these. A container counts even if it is only one of them."""
    if len(choices) == 1:
        return next(iter(choices))
    kinds = {one.kind for one in choices if one}
    if (
        None not in choices
        and kinds == {"argument", "altered"}
        and len({one and one.key for one in choices}) == 1
    ):
        return next(one for one in choices if one and one.kind == "altered")
    containers = sorted(kinds & {"data", "holder", "outputs"})
    return _Held(containers[0]) if containers else None

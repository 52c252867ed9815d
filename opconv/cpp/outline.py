"""The declarations of a file or class, found by their brackets alone.

Parsing waits until a declaration is needed. That is fast, and one function that cannot be parsed does not
hide the others.
"""

import re
from collections.abc import Iterator
from typing import Any

from opconv.cpp.macros import LITERAL, Expander, arguments_at
from opconv.cpp.syntax import split_list
from opconv.cpp.values import WORK, OverBudget

# The marks of a preprocessor condition that depends on the build.
IF, ELSE, END = "\x01", "\x02", "\x03"
_STRUCTURE = re.compile(rf"[;{{}}()]|{LITERAL}")
# All up to the next brace that is not one of an innermost pair.
_BRACES = re.compile(rf"""(?:[^{{}}"']+|\{{[^{{}}"']*\}}|{LITERAL}|')*([{{}}]|\Z)""")
_SKIPPED = re.compile(rf"(?:[\s;{IF}{ELSE}{END}]+|(?:public|private|protected)\s*:(?!:))*")
_WORD = re.compile(r"[A-Za-z_]\w*")
_BARE_CALL = re.compile(r"([A-Z][A-Z0-9]*_[A-Z0-9_]+)\s*(\(|$)", re.MULTILINE)
_NOISE = re.compile(
    r'\[\[[^\[\]]*\]\]|\b(?:__attribute__|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\bextern\s*"C"'
)
_NAMESPACE = re.compile(r"(?:inline\s+)?namespace\b\s*([\w:]*)\s*$")
_CLASS = re.compile(
    r"(typedef\s+)?(class|struct|union|enum(?:\s+class|\s+struct)?)\b([\w\s:]*?)(<[^{]*?>)?\s*(?:final\s*)?(?:(?<!:):(?!:)([^{]*))?$"
)
_FUNCTION = re.compile(r"(operator\b\s*(?:\(\s*\)|[^(]+?)|~?\b\w+)\s*(<[^()]*>)?\s*$")
_OWNER = re.compile(r"\b(\w+)\s*(?:<[^()]*>)?\s*::\s*$")
_PARAMETER = re.compile(
    r"[\w>&*]\s+[&*]*\w+\s*(?:=|\[|$)|[&*]\s*$|\w[&*]+\s*\w+\s*(?:=|$)|^(?:void|bool|int|float|double|\w+_t|\.\.\.)$|^const\b"
)
_DECLARED = re.compile(r"\b(\w+)\s*(?:\[[^\]]*\]\s*)*(?::\s*\d+\s*)?$")
_MAX_HEAD = 6000
_MAX_DEPTH = 32
_MAX_ENTRIES = 50_000


class SourceEntry:
    """One declaration of a `SourceFile`. `text` starts at `line`, after its template header.

    Its kind is function, prototype, variable, class, enum, enumerator, alias or statement. `owner` is the
    class before `::` in a definition outside that class. `detail` is a class's bases, an alias's meaning
    or an enumerator's enum. `doubtful` means that the build decides whether it exists.
    """

    __slots__ = (
        "cache", "detail", "doubtful", "expanded", "file", "head", "kind", "line", "name", "namespace",
        "owner", "template", "text",
    )  # fmt: skip

    def __init__(self, file: Any, namespace: tuple[str, ...], line: int, text: str) -> None:
        self.file, self.namespace, self.line, self.text = file, namespace, line, text
        self.kind = self.name = self.owner = self.head = ""
        self.template: str | None = None
        self.detail: Any = None
        self.cache: Any = None  # its syntax tree or members, once they are needed
        self.doubtful = self.expanded = False

    def named(self, kind: str, name: str, detail: Any = None) -> "SourceEntry":
        twin = SourceEntry(self.file, self.namespace, self.line, self.text)
        twin.template, twin.head, twin.owner = self.template, self.head, self.owner
        twin.doubtful, twin.expanded = self.doubtful, self.expanded
        twin.kind, twin.name, twin.detail = kind, name, detail
        return twin

    def source(self) -> str:
        """Its text, with macros expanded."""
        text = self.text if self.expanded else self.file.expand(self.text, self.line)
        WORK.add(len(text) >> 3)
        return _NOISE.sub(_line_ends, text) if "[[" in text or "__att" in text or "extern" in text else text


def _line_ends(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")


def _closing(text: str, start: int) -> int:
    """The position after the brace that closes the one at `start`."""
    depth = 1
    for mark in _BRACES.finditer(text, start + 1):
        depth += 1 if mark[1] == "{" else -1
        if not depth:
            return mark.end()
    return len(text)


def _without_template(head: str) -> tuple[str | None, int]:
    """The parameters of the last template header, and where the declaration starts."""
    parameters, start = None, 0
    while found := re.compile(r"\s*template\s*<").match(head, start):
        depth, start = 1, len(head)
        for mark in re.compile("[<>]").finditer(head, found.end()):
            depth += 1 if mark[0] == "<" else -1
            if not depth:
                parameters, start = head[found.end() : mark.start()], mark.end()
                break
    return parameters, start


def _top_level(head: str) -> str:
    """The text with the insides of template brackets blanked."""
    if "operator" in head:
        return head
    for _ in range(8):
        head, count = (
            re.subn(r"<[^<>]*>", lambda found: "\0" * len(found[0]), head) if "<" in head else (head, 0)
        )
        if not count:
            break
    return head


def _extent(text: str, start: int) -> tuple[int, int, int]:
    """Where the head of the declaration at `start` ends, where it ends itself, and its body's start or -1."""
    depth, position, first = 0, start, -1
    while mark := _STRUCTURE.search(text, position):
        sign, at, position = mark[0], mark.start(), mark.end()
        if sign in "()":
            depth = max(0, depth + (1 if sign == "(" else -1))
        elif sign == "{":
            if depth or at > start + _MAX_HEAD:
                position = _closing(text, at)
                continue
            head = _NOISE.sub(" ", text[start:at]).strip()
            if (_NAMESPACE.match(head) or not head) and first < 0:
                return at, position, at
            position = _closing(text, at)
            plain = _top_level(head[_without_template(head)[1] :])
            before, bracket, _ = plain.partition("(")
            if bracket and ("=" not in before or "operator" in before):
                if not (re.search(r"\)\s*(?:noexcept\s*)?:(?!:)", plain) and re.search(r"[\w\0]$", plain)):
                    return at, position, at  # otherwise it is a member's initializer
            elif first < 0:
                first = at
        elif sign in ";}" and (not depth or sign == "}"):
            return at if first < 0 else first, position if sign == ";" else max(at, start + 1), -1
    return len(text), len(text), -1


def outline(
    file: Any,
    text: str,
    line: int,
    namespace: tuple[str, ...],
    expanded: bool = False,
    depth: int = 0,
) -> Iterator[SourceEntry]:
    if depth > _MAX_DEPTH:
        raise OverBudget("its declarations are nested too deeply")
    spaces, position, counted, conditions, plain_until = [namespace], 0, 0, 0, len(text) * expanded
    expander = Expander(lambda name: None)
    for _ in range(_MAX_ENTRIES):
        start = _SKIPPED.match(text, position).end()  # type: ignore[union-attr]
        passed = text[counted:start]
        line, counted = line + passed.count("\n"), start
        conditions += passed.count(IF) - passed.count(END)
        if start >= len(text):
            return
        if text[start] == "}":
            spaces, position = spaces[:-1] or spaces, start + 1
            continue
        head_end, position, body = _extent(text, start)
        head = text[start:head_end]
        expander.find = file.macro_finder(line)
        if start >= plain_until and any(map(expander.find, _WORD.findall(head))):
            cut = head_end if body >= 0 else position
            replaced = expander.expand(text[start:cut])
            if replaced.count("{") - replaced.count("}") > text.count("{", start, cut) - text.count(
                "}", start, cut
            ):
                cut, replaced = (
                    len(text),
                    expander.expand(text[start:]),
                )  # another macro will close what it opens
            expander.spend(len(text) >> 9)
            text, position, counted = replaced + text[cut:], 0, 0
            plain_until = len(replaced)
            continue
        if (bare := _BARE_CALL.match(head)) and (cut := _end_of_unknown_macro(head, bare)):
            position, head, body = start + cut, head[:cut], -1
        head = " ".join(
            _NOISE.sub(" ", head[:_MAX_HEAD]).replace(IF, " ").replace(ELSE, " ").replace(END, " ").split()
        )
        if body >= 0 and ((space := _NAMESPACE.match(head.strip())) or not head.strip()):
            spaces.append(spaces[-1] + (tuple(space[1].split("::")) if space else ()))
            if len(spaces) > _MAX_DEPTH:
                raise OverBudget("its namespaces are nested too deeply")
            continue
        whole = text[start:position]
        template, skip = _without_template(whole) if whole.startswith("template") else (None, 0)
        entry = SourceEntry(file, spaces[-1], line + whole.count("\n", 0, skip), whole[skip:])
        entry.template, entry.head = template, head[_without_template(head)[1] :].strip()
        entry.doubtful, entry.expanded = conditions > 0, position <= plain_until
        yield from _classified(entry, body >= 0)
    raise OverBudget("it has too many declarations")


def _end_of_unknown_macro(head: str, bare: re.Match[str]) -> int:
    """Where a macro from a missing header ends, if a declaration follows it on a new line."""
    call = arguments_at(head, bare.end()) if bare[2] else ([], bare.end())
    follows = call and re.match(r"[ \t]*\n\s*(?:[A-Z_]+\s*\(|\w+[\s:<*&]+\w)", head[call[1] :])
    return call[1] if call and follows else 0


def _classified(entry: SourceEntry, has_body: bool) -> Iterator[SourceEntry]:
    head = entry.head
    if head.startswith(("friend ", "static_assert", "using namespace", "namespace ")):
        return
    if found := re.match(r"using\s+(\w+)\s*=(.*)", head, re.DOTALL):
        yield entry.named("alias", found[1], found[2].strip())
    elif found := re.match(r"using (?:\w*::)*(\w+)(?:<.*>)?::(\w+)$", head):
        yield entry.named("using", found[2], found[1])
    elif not has_body and "{" in entry.text and len(head) < 600 and (found := _CLASS.match(head)):
        yield from _type_definition(entry, found)
    elif head.startswith("typedef") and len(head) < 600:
        if found := re.search(r"\(\s*[\w:]*\*\s*(\w+)\s*\)", head):
            yield entry.named("alias", found[1], "auto")
        elif found := re.match(r"typedef\s+(.*?)(\w+)\s*$", head, re.DOTALL):
            yield entry.named("alias", found[2], found[1])
    elif not re.fullmatch(r"(?:class|struct|enum|union|using)\b[\w\s:]*", head) or len(head.split()) == 3:
        yield from _function_or_variable(entry, has_body)


def _type_definition(entry: SourceEntry, found: re.Match[str]) -> Iterator[SourceEntry]:
    after = entry.text.rpartition("}")[2].strip(" \t\n;")
    name = (found[3].replace("::", " ").split() or [after if found[1] else f"unnamed_{entry.line}"])[-1]
    if found[2].startswith("enum"):
        enum = entry.named("enum", name, (found[5] or "").strip())
        yield enum
        for item in split_list(entry.text.partition("{")[2].rpartition("}")[0], angles=False):
            if found[2] == "enum" and (word := _WORD.search(item)):
                yield entry.named("enumerator", word[0], enum)
    else:
        yield entry.named(
            "class" if found[2] != "union" and not found[4] else "unsupported", name, found[5] or ""
        )
    if after.isidentifier() and after != name:
        entry.text = f"{name} {after};"
        entry.head = entry.text[:-1]
        yield entry.named("alias", after, name) if found[1] else entry.named("variable", after)


def _function_or_variable(entry: SourceEntry, has_body: bool) -> Iterator[SourceEntry]:
    head = entry.head
    plain = _top_level(head)
    bracket = re.search(r"\((?!\s*\)\s*\()" if "operator" in plain else r"\(", plain)
    before = plain[: bracket.start()] if bracket else plain
    if bracket and ("=" not in before or "operator" in before):
        if found := re.match(r"\(\s*[\w:]*\*\s*(\w+)\s*\)\s*\(", head[bracket.start() :]):
            yield entry.named("variable", found[1])
            return
        if not (found := _FUNCTION.search(before.rstrip("\0 \n"), max(0, len(before.rstrip("\0 \n")) - 200))):
            return
        owner = _OWNER.search(before[: found.start()].replace("\0", "")[-200:])
        entry.owner = owner[1] if owner else ""
        name = "".join(found[1].split())
        arguments = (arguments_at(head, bracket.end()) or ([], 0))[0]
        if has_body:
            yield entry.named("function", name)
        elif re.fullmatch(r"[\w:]*", before[: found.start()]) and (name.isupper() or name.startswith("__")):
            yield entry.named("statement", "")
        elif arguments == [""] or any(
            '"' not in one.partition("=")[0] and _PARAMETER.search(one) for one in arguments
        ):
            yield entry.named("prototype", name)
        else:
            yield entry.named("variable" if found.start() else "prototype", name)
        return
    declarators = split_list(entry.text.rstrip("; \n")) if "," in entry.text else [head]
    for part in declarators:
        left = re.split(r"[={(]", _top_level(_NOISE.sub(" ", part)))[0]
        if found := _DECLARED.search(left[-300:]):
            owner = _OWNER.search(left[-300:][: found.start()].replace("\0", ""))
            entry.owner = owner[1] if owner else ""
            yield entry.named("variable", found[1])

import msgspec
from msgspec.structs import replace

from opconv.convert.casefile import Place
from opconv.model.case import Case, Source


def read(text, named, options, file):
    head, *lines = text.content.splitlines(keepends=True)
    start = len(head)
    for position, line in enumerate(lines):
        case = replace(msgspec.json.decode(line, type=Case), source=Source("toy", file.path, position + 2))
        file.add(case, Place(position, position + 2, None, start, start + len(line)))
        start += len(line)


def write(cases, losses, dialect):
    lines = [msgspec.json.encode(replace(case, source=None)).decode() for case in cases]
    for case, line in zip(cases, lines, strict=True):
        losses.compare(case, replace(msgspec.json.decode(line, type=Case), source=case.source))
    return ["\n".join(["#toy", *lines, ""])]

"""A second count of the headline, from patterns, `csv` and `ast` alone. It uses nothing of opconv.

It reads only literal lists, named vectors, count-and-value vectors and overrides for a chip.
"""

import ast
import csv
import re

NAMES = {"FLOAT": "float32", "BF16": "bfloat16", "DOUBLE": "float64"}
SPELLINGS = {
    "float": "float32",
    "fp32": "float32",
    "fp16": "float16",
    "bf16": "bfloat16",
    "double": "float64",
}
PLAIN = {"ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "HWCN", "DHWCN", "NCL", "NC"}
CHAIN = re.compile(r"(?:(\w+)\s*(?:\.|->)\s*)?\b(Input|Output)\(([^)]*)\)([^;]*);")


class TooHard(Exception):
    pass


def _entries(argument, text):
    argument = argument.strip()
    name = re.fullmatch(r"[{\s]*(\w+)[}\s]*", argument)
    if name and (found := re.search(rf"vector<[^>]*>\s*&?\s*{name[1]}\b\s*=?\s*([^;]*);", text)):
        return _entries(found[1], text)
    repeated = re.fullmatch(
        r"(?:std::vector<[^>]*>)?\s*\(\s*(?:(\d+)|(\w+)\.size\(\))\s*,\s*([\w:]+)\s*\)", argument
    )
    if repeated:
        return _entries(repeated[3], "") * int(repeated[1] or len(_entries(repeated[2], text)))
    words = re.findall(r"[\w:]+", argument)
    if not words or not all(re.fullmatch(r"(\w+::)*(DT|FORMAT)_\w+", word) for word in words):
        raise TooHard(f"a list that is computed: {argument[:40]}")
    return [re.sub(r"^(\w+::)*(DT|FORMAT)_", "", word) for word in words]


def declared(definition, chip):
    """The distinct columns on that chip, or None if the file does not name it."""
    text = re.sub(r"//[^\n]*|/\*.*?\*/", "", definition.read_text("utf-8"), flags=re.DOTALL)
    added = re.search(rf'AddConfig\(\s*"{chip}"\s*(?:,\s*(\w+)\s*(\()?)?', text)
    if not added:
        return None
    if hard := re.search(r"DataTypeList|FormatList|Follow\(|\bfor\s*\(", text):
        raise TooHard(hard[0])
    config, before = added[1], text[: added.start()]
    maker = re.search(rf"\b{config}\s*=\s*(\w+)\(", before)
    tensors = {}
    chains = [chain for chain in CHAIN.finditer(text) if chain[1] in (None, "this")]
    if function := config if added[2] else maker and maker[1]:
        body = re.search(rf"{function}\([^)]*\)\s*(?:const\s*)?\{{(.*?)return", text, re.DOTALL)
        chains += CHAIN.finditer(body[1] if body else "")
    chains += [chain for chain in CHAIN.finditer(before) if config and chain[1] == config]
    for chain in chains:
        lists = dict(re.findall(r"\.\s*(DataType|Format)\s*\(((?:[^()]|\([^()]*\))*)\)", chain[4]))
        tensors[chain[2], chain[3]] = tensors.get((chain[2], chain[3]), {}) | lists
    columns = []
    for _, lists in sorted(tensors.items(), key=lambda item: item[0][0]):
        dtypes = [NAMES.get(name, name.lower()) for name in _entries(lists.get("DataType", ""), text)]
        formats = _entries(lists["Format"], text) if "Format" in lists else ["ND"] * len(dtypes)
        columns.append(list(zip(dtypes, formats, strict=False)))
    if len({len(column) for column in columns}) != 1:
        raise TooHard("lists of several lengths")
    return list(dict.fromkeys(zip(*columns, strict=True)))


def _literal(cell):
    try:
        return ast.literal_eval(cell.strip())
    except (SyntaxError, ValueError):
        return cell.strip()


def _slots(row, side):
    """The dtype and format of each slot, or None for an absent one."""
    shapes = _literal(row.get(f"{side}_shapes") or "()")
    if isinstance(shapes, str):  # outputs that follow from the inputs
        shapes = _literal(row[f"{side}_dtypes"])
        shapes = [()] * (1 if isinstance(shapes, str) else len(shapes))
    elif shapes and all(isinstance(size, int) for size in shapes):
        shapes = [shapes]

    def of(column, place):
        values = _literal(row.get(f"{side}_{column}") or "ND") or "ND"
        value = values if isinstance(values, str) else values[min(place, len(values) - 1)]
        value = value[0] if isinstance(value, tuple | list) else value
        return SPELLINGS.get(value, value)

    return [shape is not None and (of("dtypes", at), of("formats", at)) for at, shape in enumerate(shapes)]


def covered(folder, columns):
    """The columns that the enabled TTK kernel rows in an operator's folder hit, one for each row."""
    hit = set()
    for table in folder.glob("tests/**/*.csv"):
        with table.open(encoding="utf-8-sig", newline="") as stream:
            for row in csv.DictReader(stream):
                if "op_name" not in row or "input_shapes" not in row:
                    continue
                if (row.get("is_enabled") or "").lower() in ("0", "false"):
                    continue
                slots = _slots(row, "input") + _slots(row, "output")
                fitting = [
                    (sum(slot[1] != own[1] for slot, own in pairs), place)
                    for place, column in enumerate(columns)
                    if (pairs := [pair for pair in zip(slots, column, strict=False) if pair[0]])
                    and all(
                        s[0] == o[0] and (s[1] == o[1] or (o[1] == "ND" and s[1] in PLAIN)) for s, o in pairs
                    )
                ]
                hit |= {min(fitting)[1]} if fitting else set()
    return len(hit)

"""Fuzz one of the parsers that read strangers' files. Needs `pip install atheris`.

Usage: python fuzz/readers.py TARGET WORK_FOLDER [FOLDER_OF_EXAMPLES...] [-max_total_time=600]

A parser may answer with findings or its own clear error. Any other exception, a slow input, or cases that do
not survive a trip through canonical JSON is a fault. The first input of each kind of fault is kept in
WORK_FOLDER/faults, and the run goes on. Options that start with `-` go to libFuzzer.
"""

import csv
import pkgutil
import random
import re
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opconv.convert", "opconv.cpp", "opconv.operators", "opconv.model"]):
    # The readers are imported on first use, which would be too late to measure their coverage.
    for package in (
        "convert.atk",
        "convert.msopst",
        "convert.ttk",
        "cpp",
        "operators.declared.readers",
    ):
        for module in pkgutil.iter_modules(import_module(f"opconv.{package}").__path__):
            import_module(f"opconv.{package}.{module.name}")
    from opconv.convert import canonical  # noqa: F401
    from opconv.convert.casefile import ReadOptions, Unreadable
    from opconv.convert.reading import read_source
    from opconv.convert.search import CaseSource, find_sources
    from opconv.convert.ttk.cells import evaluate
    from opconv.model.codec import encode_cases, to_json
    from opconv.operators.declared.readers import read_declarations, read_readme
    from opconv.support.settings import Limits

MOST_SECONDS = 3
MOST_SEEDS = 300
SEED_BYTES = 6000
# Lower limits keep a run from spending its time on inputs that are large but legitimate.
LIMITS = Limits(expression_size=2000, sub_cases=200)
OPTIONS = ReadOptions(limits=LIMITS)
DEFINITION_FILES = (
    "_def.cpp",
    "_proto.h",
    "aclnn_x.h",
    "aclnnX.md",
    "README.md",
    ".ini",
    "_binary.json",
    ".json",
)
TOKEN = re.compile(rb"""'[^',]*'|"[^",]*"|[-\w.]+|\[[^][]*]|\([^()]*\)|\{[^{}]*}""")
ODD_TOKENS = (
    b"null None true True 0 -1 -0 -2 1.5 1e999 1e308 9223372036854775808 NaN inf nan 1j [] () {} [[]] ((),) "
    b"""(None,) [null] "" '' "inf" "\\ud800" '\\ud800' "\\u0000" 9**9**9 (1,)*10**10 \xc2\xb2 \xd9\xa3"""
).split()


def read(content, name="cases"):
    return read_source(CaseSource(name, True, len(content), content), OPTIONS)


def check_case_file(name, content):
    file = read(content, name)
    assert file.cases or file.findings, "nothing was read and nothing was said"
    to_json(file.findings)
    if file.cases:
        assert read(encode_cases(file.cases)).cases == file.cases, "the cases do not read back"


def check_cell(content):
    for floats, words in ((False, False), (True, False), (False, True)):
        with suppress(Unreadable):
            evaluate(content.decode(errors="replace"), LIMITS, floats=floats, words=words)


def check_definition(content):
    """The first byte chooses the kind of file."""
    name = DEFINITION_FILES[content[0] % len(DEFINITION_FILES) if content else 0]
    path = work / (name if name[0].isalpha() else f"x{name}")
    path.write_bytes(content[1:])
    (read_readme if name == "README.md" else read_declarations)(path)


def example_cases(format, folders):
    """Each file's first case as a file of its own."""
    for source in find_sources(folders, LIMITS.file_bytes):
        file = read_source(source, OPTIONS) if source.size < 300_000 else None
        if file and file.cases and format in (file.format, "canonical"):
            text, place = Path(source.path).read_bytes().decode("utf-8-sig", "replace"), file.places[0]
            case = text[place.start : place.end]
            framed = text.partition("\n")[0] + "\n" + case if format == "ttk" else f"[{case}]"
            yield encode_cases(file.cases[:1]) if format == "canonical" else framed.encode()


def example_cells(folders):
    for table in example_cases("ttk", folders):
        yield from (cell.encode() for row in csv.reader(table.decode().splitlines()[1:]) for cell in row)


def example_definitions(folders):
    for kind, name in enumerate(DEFINITION_FILES):
        pattern = re.sub(r"[xX]\.", "*.", name) if name[0].isalpha() else f"*{name}"
        paths = [path for folder in folders for path in Path(folder).rglob(pattern) if path.is_file()]
        small = [path for path in paths if path.stat().st_size < SEED_BYTES]
        yield from (bytes([kind]) + path.read_bytes() for path in sample(small, MOST_SEEDS // 8))


def case_target(format, name):
    return partial(check_case_file, name), partial(example_cases, format)


TARGETS = {
    "cells": (check_cell, example_cells),
    "atk": case_target("atk", "cases.json"),
    "msopst": case_target("msopst", "cases.json"),
    "ttk": case_target("ttk", "cases.csv"),
    "canonical": case_target("canonical", "cases.jsonl"),
    "definitions": (check_definition, example_definitions),
}


def sample(items, most):
    return random.Random(0).sample(sorted(items), min(most, len(items)))


def mutate(content, most_bytes, seed):
    """Changing bytes mostly breaks the syntax, so two times in three a whole value is swapped."""
    chance = random.Random(seed)
    places = list(TOKEN.finditer(content, chance.randrange(len(content) + 1)))
    if not places or chance.random() < 1 / 3:
        return atheris.Mutate(content, most_bytes)
    token = chance.choice(chance.choice((ODD_TOKENS, tokens)))
    return (content[: places[0].start()] + token + content[places[0].end() :])[:most_bytes]


def attempt(content):
    start = time.process_time()
    try:
        check(content)
        assert time.process_time() - start < MOST_SECONDS, "slow"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        fault = work / "faults" / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if not fault.exists():
            fault.write_bytes(content)
            traceback.print_exc()


options = [word for word in sys.argv[1:] if word.startswith("-")]
words = [word for word in sys.argv[1:] if word not in options]
if len(words) < 2 or words[0] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
(check, examples), work = TARGETS[words[0]], Path(words[1])
for folder in ("corpus", "faults"):
    (work / folder).mkdir(parents=True, exist_ok=True)
found = examples([Path(__file__).parent.parent / "samples", *words[2:]])
seeds = sample({seed for seed in found if len(seed) <= SEED_BYTES}, MOST_SEEDS)
tokens = sorted({token for seed in seeds for token in TOKEN.findall(seed)})
for number, seed in enumerate(seeds):
    (work / "corpus" / f"seed-{number}").write_bytes(seed)
defaults = ["-timeout=120", "-rss_limit_mb=1024", "-print_final_stats=1", f"-artifact_prefix={work}/faults/"]
atheris.Setup([sys.argv[0], str(work / "corpus"), *defaults, *options], attempt, custom_mutator=mutate)
atheris.Fuzz()

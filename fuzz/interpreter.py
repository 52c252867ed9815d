"""Fuzz the C++ interpreter, with the toolkit's stand-ins. Needs `pip install atheris`.

Usage: python fuzz/interpreter.py WORK_FOLDER [FOLDER_OF_OPERATORS...] [-max_total_time=600]

Each input is an operator's host source, and is asked for tiling, shapes and dtypes. Any answer will do. An
exception or a slow input is a fault: the first input of each kind is kept in WORK_FOLDER/faults, and the run
goes on. Options that start with `-` go to libFuzzer.
"""

import random
import re
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opconv.cpp", "opconv.operators.host"]):
    from opconv.model.case import Attr, Case, Source, Tensor
    from opconv.model.data import Values
    from opconv.operators.declared.signature import Parameter, Signature
    from opconv.operators.host.kernels import HostCode

MOST_SECONDS = 10
MOST_SEEDS = 300
SEED_BYTES = 6000
OWN_SEED = b"""#include "demo.cpp"
#define CHECK(x, ...) if (!(x)) { OP_LOGE(c, "bad", ##__VA_ARGS__); return ge::GRAPH_FAILED; }
template <typename T> struct Sum { std::map<std::string, T> m; T Of(const std::vector<T>& v) {
    T s = 0; for (auto x : v) s += x; return m["s"] = s; } };
static ge::graphStatus Run(gert::InferShapeContext* c) {
    auto x = c->GetInputShape(0); auto rank = [&]() { return x->GetDimNum(); };
    for (size_t i = 0; i < rank(); i++) CHECK(x->GetDim(i) > 0, i);
    c->GetOutputShape(0)->AppendDim(Sum<int64_t>().Of({1, 2})); return ge::GRAPH_SUCCESS; }
IMPL_OP(Demo).InferShape(Run).Tiling(Run).InferDataType(Run);
"""
TOKEN = re.compile(rb"\w+|\"[^\"\n]*\"|\([^()]*\)|\{[^{}]*\}|[^;{}\n]+;|[^\w\s]+")
ODD_TOKENS = [
    *b"0 -1 1e999 18446744073709551615 nullptr this {} () ... ## :: << * & \" ' /* \\ \xff".split(),
    *(b"while (true) {}", b"Run(c);", b"\n#if A\n", b"\n#else\n", b"\n#endif\n", b"\n#define x x x\n"),
]
SIGNATURE = Signature(
    "Demo",
    "kernel",
    (
        Parameter("x", "input"),
        Parameter("axes", "input", value_depend=True),
        Parameter("y", "output"),
        Parameter("n", "attr", "attr", type="int"),
    ),
    Path("demo_def.cpp"),
    "def",
)
CASE = Case(
    "one",
    "Demo",
    "kernel",
    (Tensor("x", dtype="float16", shape=(2, 3)), Tensor("axes", dtype="int64", shape=(1,), data=Values([0]))),
    (Tensor("y", dtype="float16", shape=(2, 3)),),
    (Attr(name="n", type="int", value=1),),
    source=Source("ttk"),
)


def examples(folders):
    for folder in folders:
        for path in sorted(Path(folder).rglob("op_host/**/*.cpp")):
            source = re.sub(rb"(?s)/\*.*?\*/", b"", path.read_bytes())
            source, count = re.subn(rb"(IMPL_OP\w*\()\w+", rb"\1Demo", source)
            if count and len(source) <= SEED_BYTES:
                yield source


def mutate(content, most_bytes, seed):
    """Changing bytes mostly breaks the syntax, so two times in three a token or statement is swapped."""
    chance = random.Random(seed)
    place = TOKEN.search(content, chance.randrange(len(content) + 1))
    if not place or chance.random() < 1 / 3:
        return atheris.Mutate(content, most_bytes)
    token = chance.choice(chance.choice((ODD_TOKENS, tokens)))
    return (content[: place.start()] + token + content[place.end() :])[:most_bytes]


def attempt(content):
    (operator / "op_host/demo.cpp").write_bytes(content)
    host = HostCode()
    try:
        for ask in (host.tiling, host.shapes, host.dtypes):
            start = time.process_time()
            ask(CASE, SIGNATURE, operator, "ascend950")
            assert time.process_time() - start < MOST_SECONDS, "slow"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        fault = work / "faults" / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if not fault.exists():
            fault.write_bytes(content)
            traceback.print_exc()


options = [word for word in sys.argv[1:] if word.startswith("-")]
words = [word for word in sys.argv[1:] if word not in options]
if not words:
    sys.exit(__doc__)
work = Path(words[0])
operator = work / "repository/demo"
for folder in (work / "corpus", work / "faults", operator / "op_host"):
    folder.mkdir(parents=True, exist_ok=True)
(work / "repository/build.sh").touch()
found = list(examples(words[1:]))
seeds = [OWN_SEED, *random.Random(0).sample(found, min(MOST_SEEDS, len(found)))]
tokens = sorted({token for seed in seeds for token in TOKEN.findall(seed)})
for number, seed in enumerate(seeds):
    (work / "corpus" / f"seed-{number}").write_bytes(seed)
defaults = ["-timeout=120", "-rss_limit_mb=2048", "-print_final_stats=1", f"-artifact_prefix={work}/faults/"]
atheris.Setup([sys.argv[0], str(work / "corpus"), *defaults, *options], attempt, custom_mutator=mutate)
atheris.Fuzz()

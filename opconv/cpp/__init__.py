"""An interpreter for C++ with unknown values. It knows nothing of operators.

It runs code that strangers wrote. So its built-ins are a closed list, no attribute of a Python object can be
reached by name, only files under one root are read, and every resource has a budget.

A client describes its toolkit in a `NativeLibrary`, and runs a function like this:

    class Box(Native):                       # a native object
        @method("Size", "GetSize")           # only marked methods can be called
        def size(self) -> int: ...

    library = NativeLibrary(
        prelude="#define CHECK(x) if (!(x)) return 1\\n enum Colour { RED };",   # macros, types, helpers
        functions={"Twice": lambda number: 2 * number},
        types={"Box": Box},
        constant=lambda parts: Enumerator(0, "OK") if parts[-1] == "OK" else None,
    )
    tree = SourceTree(root, library)         # keep it: it remembers the files that it has read
    program = Program(tree, [tree.open(path)])
    for outcome in program.paths(lambda: program.call(program.function("Check"), [Box()])):
        ...                                  # outcome.value, .gave_up, .doubt, .reports

Values. `int` is int64_t and `float` is double; `U64`, `I32`, `F32` and so on are the other numbers. `str` is
a C string and `String` a std::string. None is null, and `pointer_to(x)` points to x. `vector(items)` is a
std::vector, and `Pointer(a_tuple, 0)` points to read-only data. A list in braces arrives as `Braces`.

Unknowns. `Opaque(reason)` is an unknown value. A native that uses one as a number or condition stops with
`NeedsValue`, and its result is unknown. At an unknown condition, `paths` follows both arms in turn. A name
that nothing defines is unknown, and a call of it makes unknown whatever it could write to. `GiveUp` ends a
path, and so does any other exception. `SourceTree.open` may raise it too.

`with_call` gives a native its `CallSite`: the template arguments (`types`), the `place` of an argument that
is passed by reference (write to it with `store`), and the file and line (`site`).

`__report("kind", ...)` in C++ records a `FailureReport`. Its arguments never cause a guess or a failure, so
logging macros are best defined with it.

From the bottom up: `values`, `arithmetic`, `memory` and `types` are the data. `sources`, `macros` and
`outline` find a file's declarations, and `syntax` parses one. `expressions`, `calls`, `statements` and
`blocks` turn its nodes into closures, with the meanings that `names` and `linker` give. `machine` runs them.
"""

from opconv.cpp.arithmetic import as_number, truth
from opconv.cpp.callsites import CallSite
from opconv.cpp.library import NativeLibrary
from opconv.cpp.machine import FailureReport, PathOutcome
from opconv.cpp.macros import Macro
from opconv.cpp.memory import copy, spoil_through, store
from opconv.cpp.program import Program
from opconv.cpp.sources import SourceFile, SourceTree
from opconv.cpp.values import (
    F32,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    U64,
    BadSyntax,
    Braces,
    Enumerator,
    GiveUp,
    Instance,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    String,
    Vector,
    describe,
    method,
    pointer_to,
    target,
    text_of,
    vector,
    with_call,
)

__all__ = [
    "F32", "I8", "I16", "I32", "U8", "U16", "U32", "U64", "BadSyntax", "Braces", "CallSite", "Enumerator",
    "FailureReport", "GiveUp", "Instance", "Macro", "Native", "NativeLibrary", "NeedsValue", "Opaque",
    "PathOutcome", "Pointer", "Program", "SourceFile", "SourceTree", "String", "Vector", "as_number",
    "copy", "describe", "method", "pointer_to", "spoil_through", "store", "target", "text_of", "truth",
    "vector", "with_call",
]  # fmt: skip

"""Writes the list of operators in docs/builtin.md: python -m tests.execute.references.builtin.listing"""

import textwrap
from importlib import import_module
from pathlib import Path

from opconv.execute.references.builtin import OPERATORS

PAGE = Path(__file__).parents[4] / "docs/builtin.md"
HEADING = "## The operators\n\nNames that are joined by `=` have one reference.\n"
FAMILIES = {
    "Element-wise": "elementwise",
    "Reductions, scans and losses": "reductions",
    "Normalisation": "norms",
    "Products": "matmul",
    "Convolution and pooling": "windows",
    "Movement and indexing": "movement slicing indexing",
    "Optimizers and lists of tensors": "updates",
}


def updated(page):
    left = {op.names for record in OPERATORS for op in record.ops}
    text = page.partition("## The operators")[0] + HEADING
    for title, modules in FAMILIES.items():
        tables = [import_module(f"opconv.operators.ops.{name}").ROWS for name in modules.split()]
        listed = left & {op.names for table in tables for rows in table for op in rows}
        words = ", ".join(" = ".join(f"`{name}`" for name in names) for names in sorted(listed))
        text += f"\n### {title}\n\n{textwrap.fill(words, 120)}\n"
        left -= listed
    assert not left, f"FAMILIES has no place for {left}"
    return text


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")

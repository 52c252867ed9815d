"""References that follow their cases: what is written beside a table, so that its tool can judge it."""

from opconv.migrate.specs.atk import ExecutorWriter
from opconv.migrate.specs.msopst import ExpectationWriter
from opconv.migrate.specs.ttk import SpecWriter
from opconv.migrate.specs.writer import ReferenceWriter
from opconv.model.case import Tool

_WRITERS = {"atk": ExecutorWriter, "msopst": ExpectationWriter, "ttk": SpecWriter}


def writer_for(tool: Tool) -> type[ReferenceWriter]:
    return _WRITERS.get(tool, ReferenceWriter)

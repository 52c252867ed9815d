"""Finding an operator's row by any of its names."""

import re
from functools import cache, lru_cache
from importlib import import_module

from opconv.model.case import Level
from opconv.model.names import is_in_place_api, operator_key, out_of_place_api
from opconv.operators.ops.op import DOMAINS, Domain, Op, level_of

_VERSION = re.compile(r"_?[vV]\d$")


@cache
def all_ops() -> list[Op]:
    """The tables are loaded on first use, since many commands need none."""
    families = "elementwise indexing matmul movement norms quantising reductions slicing updates windows"
    tables = (import_module(f"{__package__}.{family}").ROWS for family in families.split())
    return [op for table in tables for rows in table for op in rows]


def _key(name: str) -> str:
    return name if "." in name else operator_key(out_of_place_api(name))


@cache
def _by_name() -> dict[str, Op]:
    return {_key(name): op for op in all_ops() for name in op.names}


@lru_cache(1024)
def find_op(name: str, level: Level | None = None) -> Op | None:
    """An in-place API has the row of the plain one, unless that has several outputs: their order differs."""
    op = _by_name().get(_key(name))
    if op is None or (level or level_of(name)) != level_of(name):
        return None
    return None if is_in_place_api(name) and len(op.outputs) > 1 else op


def domain_of(name: str) -> Domain:
    """A later version of an operator, such as FloorDivV2, is taken to have the domain of the first."""
    op = find_op(name) or find_op(_VERSION.sub("", name))
    return op.domain if op else DOMAINS["any"]

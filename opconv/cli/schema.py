"""`opconv schema`."""

import msgspec

from opconv.cli.console import print_bytes
from opconv.convert.formats import TOOLS
from opconv.model.codec import json_schema, to_json


def schema() -> None:
    """Print the JSON Schema of one canonical case.

    \b
    Example:
      opconv schema > case.schema.json
    """
    print_bytes(msgspec.json.format(to_json(json_schema(TOOLS))) + b"\n")

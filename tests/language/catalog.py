"""The messages in the source, and the catalogs that must match them. `make locale` runs this module."""

import ast
import io
from string import Formatter

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from jinja2.ext import babel_extract

from opconv.language import LOCALE_FOLDER, LOCALES
from opconv.validators.registry import all_rules

SOURCE = LOCALE_FOLDER.parent
# `counted` is given these in a variable.
NOUNS = ("error", "warning", "note", "input", "output", "scalar")


def po_path(locale):
    return LOCALE_FOLDER / locale / "LC_MESSAGES" / "opconv.po"


def python_messages(text):
    for node in ast.walk(ast.parse(text)):
        name = getattr(node.func, "id", None) if isinstance(node, ast.Call) else None
        if name in ("tr", "tr_now", "tr_later"):
            assert not isinstance(node.args[0], ast.JoinedStr), f"no catalog can hold {ast.unparse(node)}"
            if isinstance(node.args[0], ast.Constant):
                template, given = node.args[0].value, {keyword.arg for keyword in node.keywords}
                assert not given or given == {name for name, *_ in places(template)}, ast.unparse(node)
                yield template
        elif name == "counted" and isinstance(node.args[1], ast.Constant):
            yield f"{{count:,}} {node.args[1].value}"


def template_messages(data):
    for _, function, words, _ in babel_extract(io.BytesIO(data), ("_", "gettext", "ngettext"), (), {}):
        yield words[:2] if function == "ngettext" else words if isinstance(words, str) else words[0]


def extracted():
    catalog = Catalog()
    for path in sorted(SOURCE.rglob("*")):
        place = [(path.relative_to(SOURCE).as_posix(), None)]
        if path.suffix == ".py":
            for message in python_messages(path.read_text("utf-8")):
                catalog.add(message, locations=place)
        elif path.suffix == ".html":
            for message in template_messages(path.read_bytes()):
                catalog.add(message, locations=place)
    for noun in NOUNS:
        catalog.add(f"{{count:,}} {noun}")
    for rule in all_rules().values():
        catalog.add(rule.doc, auto_comments=[f"the page of the rule {rule.name}"])
    for message in catalog:
        message.flags.clear()  # Babel's guess at the syntax of placeholders; `places` checks them
    return catalog


def places(template):
    return {(name, spec, how) for _, name, spec, how in Formatter().parse(template) if name is not None}


def stored(locale):
    with po_path(locale).open("rb") as stream:
        return read_po(stream, abort_invalid=True)


def compiled(catalog):
    stream = io.BytesIO()
    write_mo(stream, catalog)
    return stream.getvalue()


def save(catalog, locale):
    for message in catalog:
        message.flags &= {"fuzzy"}
    with po_path(locale).open("wb") as stream:
        write_po(stream, catalog, width=110, sort_by_file=True, ignore_obsolete=True, include_lineno=False)
    po_path(locale).with_suffix(".mo").write_bytes(compiled(stored(locale)))


if __name__ == "__main__":
    for locale in LOCALES.values():
        catalog = stored(locale)
        catalog.update(extracted(), update_creation_date=False)
        save(catalog, locale)
        for message in catalog:
            if message.id and (message.fuzzy or not message.string):
                print(f"to translate in {po_path(locale)}: {message.id!r}")

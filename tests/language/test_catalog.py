"""The catalogs match the source. `make locale` brings them up to date, and lists what to translate."""

import re

import pytest

from opconv.language import LOCALES
from tests.language.catalog import compiled, extracted, places, po_path, python_messages, stored

pytestmark = pytest.mark.parametrize("locale", LOCALES.values())


def placeholders(text, is_page):
    """Those of the page's template, or else of `str.format`. Braces around anything else are examples."""
    if is_page:
        return set(re.findall(r"%\(\w+\)s|%", text))
    return {place for place in places(text) if place[0].isidentifier()}


def test_no_entry_is_missing_or_stale(locale):
    wanted, present = ({message.id for message in one} - {""} for one in (extracted(), stored(locale)))
    assert len(wanted) > 1000
    assert {"missing": wanted - present, "stale": present - wanted} == {"missing": set(), "stale": set()}


def test_every_entry_is_translated_with_the_same_placeholders(locale):
    for message in list(stored(locale))[1:]:
        english, translation = (
            one if isinstance(one, str) else one[-1] for one in (message.id, message.string)
        )
        assert translation and not message.fuzzy, english
        if message.auto_comments:  # a rule's page, whose examples must be the same
            assert set(re.findall("`[^`]+`", translation)) == set(
                re.findall("`[^`]+`", english.replace("\n", " "))
            )
        else:
            is_page = "%(" in english
            assert placeholders(translation, is_page) == placeholders(english, is_page), english


def test_the_compiled_catalog_is_up_to_date(locale):
    assert po_path(locale).with_suffix(".mo").read_bytes() == compiled(stored(locale))


@pytest.mark.parametrize("code", ['tr(f"no {name}")', 'tr("no {name}", nmae=1)'])
def test_a_call_that_cannot_be_translated_is_caught(locale, code):
    with pytest.raises(AssertionError):
        list(python_messages(code))

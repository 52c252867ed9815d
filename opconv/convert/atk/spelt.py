"""What an ATK file says of its attributes beyond the canonical case."""

from functools import lru_cache

from opconv.model.case import Attr, Case


def attribute_words(case: Case) -> list[tuple[Attr, str | None]]:
    """Each attribute of an ATK case, with the dtype that its entry names if that is not the usual word."""
    if case.source is None or case.source.format != "atk":
        return []
    spelling, found = case.source.spelling, []
    for attr, field in zip(case.attrs, _fields(case.call, len(case.inputs), len(case.attrs)), strict=False):
        patch = spelling.get(field)
        word = patch.get("dtype") if type(patch) is dict else None
        found.append((attr, word if type(word) is str else None))
    return found


@lru_cache(256)
def _fields(call: tuple[str, ...] | None, inputs: int, attrs: int) -> list[str]:
    places = [at for at, step in enumerate(call or ()) if step.startswith("attrs")]
    return [f"inputs[{at}]" for at in places or range(inputs, inputs + attrs)]

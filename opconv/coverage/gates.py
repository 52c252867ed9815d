"""What makes a change fail."""

from collections.abc import Collection, Iterator

from opconv.coverage.reports.figures import grouped_cells, percent
from opconv.coverage.tables import Changes
from opconv.language import join_messages, tr


def failed_gates(changes: Changes, fail_on: Collection[str], least_new: float | None) -> Iterator[str]:
    """A sentence for each reason to fail."""
    if "loss" in fail_on:
        for _, op, chips, cells in grouped_cells(changes.losses):
            name = f"{op} ({chips})" if chips else op
            yield tr(
                "--fail-on loss: {name} no longer covers {cells}",
                name=name,
                cells=join_messages(tr("; "), cells),
            )
    if "untested" in fail_on:
        for folder in changes.untested:
            yield tr(
                "--fail-on untested: {folder} in {path} is new, and has no case of any kind",
                folder=folder.name,
                path=folder.path,
            )
    covered, declared = changes.new_combinations
    share = percent(covered, declared)
    if least_new is not None and share is not None and share < least_new:
        yield (
            tr(
                "--fail-under-new {least_new:g}: {covered:,} of {declared:,} newly declared combinations "
                "are covered ({share:.1f}%)",
                least_new=least_new,
                covered=covered,
                declared=declared,
                share=share,
            )
        )

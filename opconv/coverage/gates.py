"""What makes a change fail."""

from collections.abc import Collection, Iterator

from opconv.coverage.reports.figures import grouped_cells, percent
from opconv.coverage.tables import Changes


def failed_gates(changes: Changes, fail_on: Collection[str], least_new: float | None) -> Iterator[str]:
    """A sentence for each reason to fail."""
    if "loss" in fail_on:
        for _, op, chips, cells in grouped_cells(changes.losses):
            name = f"{op} ({chips})" if chips else op
            yield f"--fail-on loss: {name} no longer covers {'; '.join(cells)}"
    if "untested" in fail_on:
        for folder in changes.untested:
            yield f"--fail-on untested: {folder.name} in {folder.path} is new, and has no case of any kind"
    covered, declared = changes.new_combinations
    share = percent(covered, declared)
    if least_new is not None and share is not None and share < least_new:
        yield (
            f"--fail-under-new {least_new:g}: {covered:,} of {declared:,} newly declared combinations "
            f"are covered ({share:.1f}%)"
        )

"""A toy format: a first line `#toy`, then each case as the JSON of its fields."""

from opconv.convert.format import Format, lazy

FORMAT = Format(
    title="Toy",
    suffixes=(".toy",),
    file_names=r".*\.toy",
    sniff=lambda start, named: start.startswith("#toy"),
    read=lazy(__name__, "text.read"),
    write=lazy(__name__, "text.write"),
    conventions=lazy("opconv.convert.shared", "conventions.Conventions"),
)

"""The sources of a command that writes cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opconv.convert.overwriting import COPY, CaseOutputs
from opconv.project.project import Project
from opconv.support.files import real_path, refuse_overwrite
from opconv.support.links import refuse_links


def case_outputs(
    project: Project, paths: Sequence[str], output: Path | None, force: bool, maker: str = COPY
) -> CaseOutputs:
    """Find the sources. An earlier output in a folder that is read is not one of them."""
    outputs = CaseOutputs(paths, project.find(paths), project.options, force, maker)
    if output is None or str(output) == "-":
        return outputs
    if not force:
        refuse_links(output, paths)
    target = real_path(output)
    if target.is_dir() and any(real_path(path).is_relative_to(target) for path in paths):
        return outputs  # with `-o .`, what was written earlier has become a part of the suite
    sources = [
        source
        for source in outputs.sources
        if source.named
        or not real_path(source.path).is_relative_to(target)
        or not (force or outputs.is_earlier_output(Path(source.path)))
    ]
    refuse_overwrite(output, (Path(source.path) for source in sources))
    return replace(outputs, sources=sources)

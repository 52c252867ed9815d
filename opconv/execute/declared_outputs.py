"""What an operator's definition says about a case's outputs. Nothing here needs NumPy."""

from collections.abc import Iterator, Sequence

from opconv.execute.cases import OutputFacts
from opconv.model.case import Operand, Tensor
from opconv.model.walk import members
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.combinations import matching
from opconv.operators.declared.signature import Signature
from opconv.project.cases import BoundCase


class Declared:
    """Remembers its answers, since the cases of a file have few patterns of dtypes."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[object, tuple[OutputFacts, ...]] = {}

    def outputs(self, bound: BoundCase) -> tuple[OutputFacts, ...]:
        """One for each output, with lists flattened; none if the case does not fit a definition."""
        case = bound.case
        if not bound.is_bound:
            return ()
        counts = tuple(len(list(members([output]))) for output in case.outputs or ())
        key = bound.signature, _dtypes(case.inputs), counts
        if key not in self._known:
            self._known[key] = _output_facts(bound, self._catalog)
        return self._known[key]


def _dtypes(operands: Sequence[Operand]) -> tuple[frozenset[str | None], ...]:
    return tuple(
        frozenset(one.dtype for one in members([operand]) if isinstance(one, Tensor)) for operand in operands
    )


def _output_facts(bound: BoundCase, catalog: Catalog) -> tuple[OutputFacts, ...]:
    case, signature, found = bound.case, bound.signature, bound.found
    if not (signature and found and case.outputs):
        return ()
    if case.level == "api":
        # An API's own declaration never says this, but that of the kernel beside it does.
        kernels = [kernel.signature for kernel in catalog.definitions(found.folder) if kernel.signature]
        places = {at for kernel in kernels for at, one in enumerate(kernel.outputs) if one.shape_from_data}
        return tuple(
            OutputFacts(shape_from_data=place in places)
            for place, output in enumerate(case.outputs)
            for _ in members([output])
        )
    # Some definitions lag behind the kernels that are built from them.
    others = [signature.aicpu, *catalog.prebuilt(found.folder)]
    rows = [
        row
        for declaration in (signature, *others)
        if isinstance(declaration, Signature)
        for row in _output_dtypes(declaration, case.inputs)
    ]
    complete = (
        signature.extent == "columns"
        and signature.source not in ("proto", "binary", "aicpu")
        and not (signature.runtime_support or found.one_of_several or found.unreadable)
        and all(other is None or isinstance(other, Signature) for other in others)
    )
    facts = []
    for place, output in enumerate(case.outputs):
        dtypes = {row[place] for row in rows if place < len(row)}
        known = OutputFacts(frozenset(filter(None, dtypes)), complete and bool(dtypes) and None not in dtypes)
        facts += [known for _ in members([output])]
    return tuple(facts)


def _output_dtypes(signature: Signature, inputs: Sequence[Operand]) -> Iterator[list[str | None]]:
    """The outputs of each combination that takes these inputs. None stands for any dtype."""
    given = _dtypes(inputs)
    input_columns = [column for column, tensor in enumerate(signature.tensors) if tensor.role != "output"]
    output_columns = [column for column, tensor in enumerate(signature.tensors) if tensor.role != "input"]
    for row in matching(signature, zip(input_columns, given, strict=False)):
        yield [row[column][0] for column in output_columns]

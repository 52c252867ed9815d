"""`opconv layout`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from opconv.cli.console import Lang, choose_language, say
from opconv.cli.inputs import Force
from opconv.convert.overwriting import check_report, note_report
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write, refuse_overwrite


def layout(
    path: Annotated[Path, typer.Argument(metavar="IN", help="A .npy file, or a raw device dump.")],
    from_layout: Annotated[
        str, typer.Option(metavar="FORMAT", help="The format of IN: ND, NCHW, NC1HWC0, FRACTAL_NZ ...")
    ],
    to_layout: Annotated[str, typer.Option(metavar="FORMAT", help="The format of OUT.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="OUT", help="A .npy file; any other name gets raw bytes."),
    ],
    shape: Annotated[
        str | None,
        typer.Option(
            metavar="2,20,7,7",
            help="The logical shape, in the plain format's order (NCHW, NCDHW or ND if both are private). "
            "Needed for raw or private input.",
        ),
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The element type of raw input, or of bit patterns in a .npy file."
        ),
    ] = None,
    c0: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The block width. Default: the input's last extent if it is a private .npy; "
            "else 16, or 32 for 8-bit types, 64 for 4-bit types, 256 for uint1.",
        ),
    ] = None,
    groups: Annotated[
        int, typer.Option(metavar="N", help="Convolution groups, for FRACTAL_Z and FRACTAL_Z_3D.")
    ] = 1,
    bit_order: Annotated[
        Literal["little", "big"],
        typer.Option(help="For raw uint1: little puts element 0 in the least significant bit."),
    ] = "little",
    force: Force = False,
    lang: Lang = None,
) -> None:
    """Convert an array between layouts, bit for bit.

    \b
    Examples:
      opconv layout x.npy --from-layout NCHW --to-layout NC1HWC0 -o x.bin
      opconv layout x.bin --from-layout NC1HWC0 --to-layout NCHW \\
          --shape 2,20,7,7 --dtype float16 -o back.npy
      opconv layout w.npy --from-layout HWCN --to-layout FRACTAL_Z \\
          --groups 4 -o w.bin
    """
    from opconv.layouts.dumps import parse_dump
    from opconv.layouts.elements import to_device_bytes
    from opconv.layouts.npy import MAGIC, parse_npy, reinterpret, write_npy
    from opconv.layouts.shapes import checked_format
    from opconv.layouts.transforms import ShapeNeeded, transform

    choose_language(lang)
    refuse_overwrite(output, [path])
    check_report(output, force)
    logical_shape = None if shape is None else _parse_shape(shape)
    try:
        src, dst = checked_format(from_layout), checked_format(to_layout)
        data = _read(path)
        if data.startswith(MAGIC) or _is_npy(path):
            saved = parse_npy(data)
            if dtype is None and saved.dtype == "V1":  # C0 and packing differ between such types
                raise LayoutError(
                    tr("a .npy file does not record which 8-, 4- or 1-bit type it holds; give --dtype")
                )
            array = saved if dtype is None else reinterpret(saved, dtype)
        elif dtype is None or logical_shape is None:
            raise LayoutError(
                tr("{count} raw bytes have no dtype or shape; give both --dtype and --shape", count=len(data))
            )
        else:
            saved = array = parse_dump(data, src, dst, dtype, logical_shape, c0, groups, bit_order)
        result = transform(array, src, dst, shape=logical_shape, c0=c0, groups=groups)
        with atomic_write(output) as stream:
            if _is_npy(output):
                write_npy(stream, result.view(saved.dtype))
            else:
                stream.write(to_device_bytes(result, bit_order=bit_order))
    except LayoutError as error:
        how = tr(" with --shape") if isinstance(error, ShapeNeeded) else ""
        raise OpconvError(f"{path}: " + str(error) + how) from error
    except MemoryError as error:
        raise OpconvError(tr("{path}: not enough memory to convert it", path=path)) from error
    note_report(output)
    say(
        tr(
            "{src} {shape} -> {dst} {other_shape}, written to {output}",
            src=src,
            shape=array.shape,
            dst=dst,
            other_shape=result.shape,
            output=output,
        )
    )


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise OpconvError(
            tr("cannot read {path}: {strerror}", path=path, strerror=error.strerror or error)
        ) from error


def _parse_shape(text: str) -> tuple[int, ...]:
    extents = text.strip("()[] ").removesuffix(",")
    try:
        return tuple(map(int, extents.split(","))) if extents else ()
    except ValueError:
        raise OpconvError(
            tr("--shape takes whole numbers and commas, such as 2,20,7,7, not {text!r}", text=text)
        ) from None

"""A row of comma-separated values, under a header."""

from pupiledge.records.record import Record
from pupiledge.records.sample import Eye

_COLUMNS = ["seq", "t", "face", *(f"{side}_{name}" for side in ("left", "right") for name in Eye._fields)]
_FORMULA_STARTS = tuple("=+-@ \t\r\n")


def header(stills: bool) -> bytes:
    return (",".join(["file", *_COLUMNS] if stills else _COLUMNS) + "\n").encode()


def _eye_cells(eye: Eye | None) -> str:
    if eye is None:
        return ",,,,,,0"
    return f"{eye.x:.3f},{eye.y:.3f},{eye.u:.4f},{eye.v:.4f},{eye.openness:.3f},{eye.confidence:.3f},{int(eye.valid)}"


def _file_cell(file: str) -> str:
    # A spreadsheet would run "=1+1.png" as a formula. "./=1+1.png" is text, and still the same path.
    if file.startswith(_FORMULA_STARTS):
        file = f"./{file}"
    return '"' + file.replace('"', '""') + '"'


def encode(record: Record) -> bytes:
    sample = record.sample
    file = "" if record.file is None else f"{_file_cell(record.file)},"
    row = f"{file}{record.seq},{record.t:.6f},{int(sample.face)},{_eye_cells(sample.left)},{_eye_cells(sample.right)}\n"
    return row.encode(errors="surrogateescape")

"""GI4E (Villanueva et al.): labels/image_labels.txt, with the iris centres and eye corners of images/."""

from pathlib import Path

from pupiledge.system.tables import read_text
from pupiledge_export.datasets.checking import Labels
from pupiledge_export.datasets.files import LabelError, points

LABEL_FILE = "image_labels.txt"
# The file runs: left outer, left iris, left inner, right inner, right iris, right outer.
OUR_ORDER = [4, 1, 5, 3, 2, 0]


def read(path: Path, labels: Labels) -> None:
    images = path.absolute().parent.parent / "images"
    for line, text in enumerate(read_text(path).splitlines(), start=1):
        if not text.strip():
            continue
        where = f"{path}, line {line}"
        name, *cells = text.split()
        try:
            labels.add(where, images / name, "gi4e", name.partition("_")[0], points(cells, 6, where)[OUR_ORDER])
        except LabelError as error:
            labels.reject(str(error))

"""BioID (Jesorsky, Kirchberg and Frischholz): an .eye file beside each picture."""

from collections.abc import Sequence
from pathlib import Path

from pupiledge.system.tables import read_text
from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import beside_pictures, points

# The publisher states no origin. Mirror-symmetric trackers land half a pixel left of the labels,
# so we take it to be the corner of the first pixel rather than its centre.
ORIGIN_SHIFT = 0.5


def read(labels: Sequence[Path], files: Sequence[Path]) -> list[LabelledFace]:
    listings = [path for path in files if path.name == "off_centre.txt"]
    off_centre = {name for path in listings for name in read_text(path).split()}
    faces = []
    for label, picture in beside_pictures(labels, files):
        cells = [cell for line in read_text(label).splitlines() if not line.startswith("#") for cell in line.split()]
        left_then_right = points(cells, 2, str(label))
        faces.append(
            LabelledFace(
                path=picture,
                dataset="bioid",
                subject=picture.stem,  # the publisher does not say who is who
                pupils=left_then_right[::-1] - ORIGIN_SHIFT,
                tags={"off_centre": "yes" if picture.stem in off_centre else "no"} if listings else {},
            )
        )
    return faces

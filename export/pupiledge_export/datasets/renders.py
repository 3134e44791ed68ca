"""A folder that `pupiledge render` wrote, as faces with exact labels."""

from pathlib import Path

import numpy as np

from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.rendering.folder import read_renders
from pupiledge_export.rendering.labels import OPEN

SKIN_TONES = ("1, lightest", "2", "3", "4, darkest")
TAGS = ("glasses", "mask", "infrared", "close_up")


def read(folder: Path) -> list[LabelledFace]:
    """Pupils and gaze are labelled only where a tracker could see them: on two open eyes, and on one."""
    renders = read_renders(folder)
    labels, faces = renders.labels, []
    tones = np.minimum(labels.skin_tone * len(SKIN_TONES), len(SKIN_TONES) - 1).astype(int)
    for index, open_eyes in enumerate(labels.state == OPEN):
        tags = {name: "yes" if labels.tagged(name)[index] else "no" for name in TAGS}
        faces.append(
            LabelledFace(
                renders.path(index),
                "renders",
                str(labels.person[index]),
                pupils=labels.pupils[index].astype(float) if open_eyes.all() else None,
                corners=labels.points[index, 36:46:3].astype(float),
                gaze=labels.gaze[index].astype(float) if open_eyes.any() else None,
                head=labels.head[index, :2].astype(float),
                tags=tags | {"skin tone": SKIN_TONES[tones[index]]},
            )
        )
    return faces

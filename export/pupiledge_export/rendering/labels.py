"""The exact labels of a rendered picture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pupiledge.records.sample import STATES
from pupiledge_export.rendering.geometry import angles, facing_camera, from_metres, unit
from pupiledge_export.rendering.head import Head
from pupiledge_export.rendering.lids import MIDDLE, STEPS
from pupiledge_export.rendering.posing import Pose

OPEN, SHUT, HIDDEN = range(len(STATES))
TAGS = ("glasses", "dark_lenses", "mask", "hair", "hand", "infrared", "bright_pupil", "close_up")
SHUT_GAP = 0.06  # eye widths; the lashes fill a narrower slit
HIDDEN_SHARE = 0.5
IN_FRONT_CM = 0.7  # what is nearer than this to the opening is the eye's own lid


@dataclass(frozen=True)
class Labels:
    """Of one picture; or of many, with one more axis in front. Pairs hold the subject's right eye first."""

    points: np.ndarray  # (68, 2) pixels, in iBUG's order; (0, 0) is the centre of the first pixel
    pupils: np.ndarray  # (2, 2) as seen through the cornea, even if covered
    eye_gaze: np.ndarray  # (2, 2) yaw and pitch, each from that eye's own line to the camera
    gaze: np.ndarray  # (2,)
    head: np.ndarray  # (3,) yaw, pitch, roll
    gap: np.ndarray  # (2,) eye widths
    closure: np.ndarray  # (2,) how far a blink has gone, from 0 to 1
    state: np.ndarray  # (2,) indices into STATES
    covered: np.ndarray  # (2,) the share of the opening
    skin_tone: np.ndarray  # 0 is the lightest and 1 the darkest
    distance: np.ndarray  # metres
    person: np.ndarray  # the seed
    tags: np.ndarray  # (len(TAGS),) bool

    def tagged(self, name: str) -> np.ndarray:
        return self.tags[..., TAGS.index(name)]


def label(pose: Pose, head: Head, distances: Callable[[np.ndarray], np.ndarray]) -> Labels:
    """`distances` gives the depth of what was drawn at some pixels."""
    scene, view, figure = pose.scene, pose.view, pose.figure
    points = view.pixels(pose.vertices[head.landmarks])
    points[:17] = _outline(pose, head)
    points[17:27] = view.pixels((pose.vertices[figure.brow_vertices] * figure.brow_weights[..., None]).sum(axis=1))
    gap, covered, third = np.zeros(2), np.zeros(2), STEPS // 3
    for eye, lids in enumerate(pose.lids):
        upper, lower = view.pixels(lids.upper), view.pixels(lids.lower)
        if eye == 0:
            upper, lower = upper[::-1], lower[::-1]
        points[36 + 6 * eye : 42 + 6 * eye] = np.r_[upper[::third], lower[[2 * third, third]]]
        (dx, dy), (ax, ay) = upper[-1] - upper[0], lower[MIDDLE] - upper[MIDDLE]
        gap[eye] = max(0, (dx * ay - dy * ax) / (dx * dx + dy * dy))
        probes = lids.opening()[1:-1, 1:-1]
        places = probes.reshape(-1, 3)
        hidden = distances(view.pixels(places)) < -view.to_camera(places)[:, 2] - IN_FRONT_CM
        heights = np.linalg.norm(lids.upper - lids.lower, axis=1)[1:-1] + 0.05
        covered[eye] = np.average(hidden.reshape(probes.shape[:2]).mean(axis=0), weights=heights)

    target = from_metres(scene.target)
    origins = view.to_camera(np.array([*(ball.centre for ball in figure.eyeballs), figure.between_eyes]))
    gazes = np.array([angles((target - origin) @ facing_camera(origin)) for origin in origins])
    pupils = [
        ball.apparent_pupil(turn[:, 2], view.lens) for ball, turn in zip(figure.eyeballs, pose.eye_turns, strict=True)
    ]
    infrared = scene.light.infrared
    worn = (scene.glasses == "clear", scene.glasses == "dark", scene.mask, scene.hair, scene.hand is not None)
    cut = ((points < -0.5) | (points > np.array(scene.camera.size) - 0.5)).any(axis=1).mean() > 0.1
    return Labels(
        points=points.astype(np.float32),
        pupils=view.pixels(np.array(pupils)).astype(np.float32),
        eye_gaze=gazes[:2].astype(np.float32),
        gaze=gazes[2].astype(np.float32),
        head=np.array(scene.head, np.float32),
        gap=gap.astype(np.float32),
        closure=np.array(scene.closure, np.float32),
        state=np.select([covered >= HIDDEN_SHARE, gap < SHUT_GAP], [HIDDEN, SHUT], OPEN).astype(np.uint8),
        covered=covered.astype(np.float32),
        skin_tone=np.array(figure.skin_tone, np.float32),
        distance=np.array(np.linalg.norm(scene.position), np.float32),
        person=np.array(scene.person.seed, np.int64),
        tags=np.array([*worn, infrared is not None, infrared == "bright", cut]),
    )


def _outline(pose: Pose, head: Head) -> np.ndarray:
    """The jaw's 17 points. On the far side of a turned head, people mark the cheek's outline, not the jaw behind it."""
    jaw = head.landmarks[:17].copy()
    ends = pose.view.pixels(pose.vertices[jaw[[0, 16]]])
    across = unit(ends[1] - ends[0])
    far = 1 if pose.view.lens[0] < 0 else -1
    for index in range(8 + 2 * far, 8 + 9 * far, far):
        candidates = head.cheek_rows[index]
        jaw[index] = candidates[(pose.view.pixels(pose.vertices[candidates]) @ across * far).argmax()]
    return pose.view.pixels(pose.vertices[jaw])

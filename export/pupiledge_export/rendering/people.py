"""Everything about a person that stays the same from picture to picture, drawn from their seed."""

import numpy as np

from pupiledge_export.rendering.eyeball import Eyeball
from pupiledge_export.rendering.geometry import bell, smoothstep
from pupiledge_export.rendering.head import EYE_CENTRES, Head
from pupiledge_export.rendering.noise import log_uniform
from pupiledge_export.rendering.scene import Person
from pupiledge_export.rendering.skins import SIZE, Skins

LIGHTEST, DARKEST = 0.52, 0.075  # the skin's reflectance at tones 0 and 1


class Figure:
    def __init__(self, person: Person, head: Head, skins: Skins) -> None:
        self.person = person
        rng = np.random.default_rng([person.seed, 0])
        tone = rng.random() ** 1.25
        self.skin_tone = tone if person.skin_tone is None else person.skin_tone
        self.reflectance = LIGHTEST * (DARKEST / LIGHTEST) ** self.skin_tone
        self.skin = skins.make(np.random.default_rng([person.seed, 1]))
        weights = np.clip(rng.normal(0, 0.85, len(head.identities)), -2.2, 2.2).astype(np.float32)
        self.vertices = head.neutral + np.tensordot(weights, head.identities, 1)
        self._place_eyeballs(rng, head, np.tensordot(weights, head.eyeball_identities, 1))
        self._shape_eyes(rng, head)
        self._colour_eyes(rng)
        self.marks = self.vertices[head.landmarks]
        hairiness = self._grow_hair(rng, head)
        self.gloss = log_uniform(rng, 0.015, 0.1)
        self.socket_shade = rng.uniform(0.15, 0.65)
        self.atlas_places = (skins.places + 0.5) / SIZE
        x, y, z = head.neutral.T
        strand = np.arctan2(x + rng.uniform(-3, 3), np.where(y > 6, 16 - y + 0.3 * z, 10 + 0.3 * z)) * 1.3 - 0.04 * z
        self.skin_details = np.c_[head.from_margin, head.above, head.along, hairiness, strand, (y + z) * 0.1]
        lids = (head.from_margin[head.triangles] < 1.35).any(axis=1)
        scalp = (hairiness[head.triangles] > -1.1).any(axis=1) & ~lids
        parts = {"lids": lids, "skin": ~(lids | scalp), "scalp": scalp}
        self.skin_triangles = {shader: head.triangles[chosen] for shader, chosen in parts.items()}
        # The brow points lie where the skin shows the brows, between vertices.
        apart = np.linalg.norm(skins.places - self.skin.brows[:, None], axis=2) + 1e3 * (z < 5)
        self.brow_vertices = np.argpartition(apart, 4, axis=1)[:, :4]
        closeness = 1 / (np.take_along_axis(apart, self.brow_vertices, axis=1) + 0.3)
        self.brow_weights = closeness / closeness.sum(axis=1, keepdims=True)

    def style(self, of: str) -> np.random.Generator:
        """The same numbers each time, for one thing that this person has."""
        return np.random.default_rng([self.person.seed, *of.encode()])

    def _place_eyeballs(self, rng: np.random.Generator, head: Head, moved: np.ndarray) -> None:
        radius, iris = rng.normal(1.22, 0.03), np.clip(rng.normal(0.595, 0.025), 0.53, 0.66)
        outwards, up, kappa = rng.normal(0.025, 0.015), rng.normal(0, 0.02), rng.normal((2.5, 0), (1.2, 0.8))
        self.eyeballs = []
        for socket, mean, shift, lids in zip(
            head.sockets, EYE_CENTRES, moved, ([37, 38, 40, 41], [43, 44, 46, 47]), strict=True
        ):
            centre = mean + shift + (socket.side * outwards, up, 0)
            centre[2] = self.vertices[head.landmarks[lids], 2].mean() - radius + 0.1
            self.eyeballs.append(Eyeball(centre, radius, float(iris), (socket.side * kappa[0], kappa[1])))
        self.between_eyes = np.mean([ball.centre for ball in self.eyeballs], axis=0) + np.array([0, 0, radius - 0.15])

    def _shape_eyes(self, rng: np.random.Generator, head: Head) -> None:
        monolid = rng.uniform(0.5, 1) if rng.random() < 0.25 else 0.0
        hood = max(monolid, rng.random() ** 2)
        near = smoothstep(1.6, 0.3, head.from_margin)
        middle = bell(head.along[:, None] - 0.5, 0.45)
        fold = bell(head.from_margin[:, None] - 0.75, 0.3) * head.above * middle
        outwards = np.clip(head.along - 0.5, -0.7, 0.7) * near
        self.vertices[:, 0] += np.sign(head.neutral[:, 0]) * outwards * rng.normal(0.03, 0.12)
        self.vertices[:, 1] += outwards * (rng.normal(-0.11, 0.11) + 0.15 * monolid) - 0.17 * hood * fold
        self.vertices[:, 2] += (0.14 * hood + 0.14 * monolid) * fold
        bag = bell(head.from_margin[:, None] - 0.55, 0.22) * (1 - head.above) * middle
        self.vertices[:, 2] += rng.uniform(0, 0.11) * bag
        self.droop = rng.normal(0.03 + 0.12 * monolid, 0.09) + rng.normal(0, 0.02, 2)  # as a share of a blink
        self.squint = rng.normal(0.25 + 0.2 * monolid, 0.28)
        self.lid_follow = rng.uniform(0.7, 1.15)
        self.crease = (rng.uniform(0.38, 0.65), 0.0 if monolid else rng.uniform(0.2, 0.75))  # cm from the margin; depth

    def _colour_eyes(self, rng: np.random.Generator) -> None:
        pale = rng.random() < 0.55 - self.skin_tone
        self.iris = log_uniform(rng, 0.05, 0.2) if pale else log_uniform(rng, 0.008, 0.05)
        self.iris_infrared = rng.uniform(0.12, 0.3)
        self.sclera = rng.uniform(0.7, 1.35) * LIGHTEST * 0.85 * (self.reflectance / LIGHTEST) ** 0.6
        self.wet_margin, self.wrinkles = rng.uniform(0, 0.45), rng.random() ** 2 * 0.35
        self.pattern = rng.random()
        made_up = rng.random() < 0.25
        self.lash_length = rng.uniform(0.65, 1.0) if made_up else rng.uniform(0.35, 0.75)
        self.lash_density = rng.uniform(0.7, 1.0) if made_up else rng.uniform(0.3, 0.8)
        self.lash_curl = rng.uniform(0.5, 1.1) if made_up else rng.uniform(0.0, 0.7)
        # The upper line's width in cm and darkness, the lower line's darkness, and the eye shadow's.
        plain = ((0.16, 0.7, 0.1, 0), (0.28, 0.96, 0.5, 0.3))
        self.liner = rng.uniform(*(((0.2, 0.85, 0.2, -0.15), (0.36, 0.97, 0.85, 0.6)) if made_up else plain))

    def _grow_hair(self, rng: np.random.Generator, head: Head) -> np.ndarray:
        """Raise the scalp into a head of hair. Returns each vertex's distance inside the hairline."""
        self.hair = log_uniform(rng, 0.008, 0.06) if rng.random() < 0.72 else log_uniform(rng, 0.06, 0.45)
        self.long_hair, self.fringe = rng.random() < 0.38, rng.random() < 0.12
        self.strands = (rng.uniform(0.4, 1.0), log_uniform(rng, 0.04, 0.6))
        x, y, z = head.neutral.T
        around = np.degrees(np.arctan2(abs(x), z - 1))
        front, sideburn = rng.uniform(9.6, 12.2), rng.uniform(1.5, 4.5)
        heights = (front, front + rng.uniform(-0.8, 0.8), 7.8, sideburn, sideburn + 0.5, 5.8, 5.5, 0, -4)
        inside = y - np.interp(around, (0, 32, 54, 68, 74, 80, 100, 115, 180), heights)
        thickness = rng.uniform(0.3, 2.2)
        if not (self.long_hair or self.fringe) and rng.random() < 0.14:
            inside, thickness = np.minimum(inside, rng.uniform(0, 8) - y + 0.03 * around), 0.2
        waves = rng.normal(0, 0.55, (3, 6))
        lumps = 1 + 0.13 * np.sin(head.neutral @ waves + rng.uniform(0, 6, 6)).sum(axis=1)
        outwards = head.neutral - (0, 4, 1)
        outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
        self.vertices += outwards * (thickness * lumps * smoothstep(-0.3, 3, inside))[:, None]
        return inside

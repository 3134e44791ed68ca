"""Scene in; picture and labels out."""

from functools import lru_cache

import cv2
import numpy as np

from pupiledge_export.rendering import props
from pupiledge_export.rendering.backgrounds import background
from pupiledge_export.rendering.canvas import Canvas
from pupiledge_export.rendering.eyeball import CORNEA_RADIUS, REFRACTIVE_INDEX
from pupiledge_export.rendering.geometry import angles, direction, rotation
from pupiledge_export.rendering.head import load_head
from pupiledge_export.rendering.labels import Labels, label
from pupiledge_export.rendering.lids import lash_mesh, opening_mesh
from pupiledge_export.rendering.noise import log_uniform
from pupiledge_export.rendering.people import Figure
from pupiledge_export.rendering.photos import Photos
from pupiledge_export.rendering.posing import NECK, Pose
from pupiledge_export.rendering.scene import Person, Scene
from pupiledge_export.rendering.skins import Skins
from pupiledge_export.rendering.surfaces import Mesh, join

SHADOW_REACH_CM = np.array([19, 19, -40])


class Renderer:
    """Use it from one thread. Given no photographs, it makes its own skins and backgrounds."""

    def __init__(self, photos: Photos | None = None) -> None:
        self._canvas = Canvas()
        self._head = load_head()
        self._skins = Skins(self._head, photos)
        self._rooms = photos.rooms if photos else []
        self._dressed = lru_cache(maxsize=4)(self._dress)

    def render(self, scene: Scene) -> tuple[np.ndarray, Labels]:
        figure, on_head, on_body = self._dressed(scene.person)
        pose = Pose(scene, self._head, figure)
        rng = np.random.default_rng([scene.setting, 1])
        room = background(rng, self._rooms)
        if scene.light.infrared:
            room = room // 3  # the lamp is beside the lens, and its light falls off
        worn, lenses = self._wear(pose)
        things = join([on_head, on_body.moved(pose.body_turn, NECK, NECK), *worn])
        normals = self._head.normals(pose.vertices)
        columns = [pose.vertices, normals, figure.atlas_places, figure.skin_details]
        skin = Mesh(np.concatenate(columns, axis=1, dtype=np.float32), self._head.triangles)
        # Under infrared light, all skins are much alike.
        reflectance = 0.3 + 0.4 * figure.reflectance if scene.light.infrared else figure.reflectance

        canvas = self._canvas
        with canvas.gl:
            canvas.load("room", room)
            canvas.load("atlas", cv2.convertScaleAbs(figure.skin.atlas, alpha=127.5))
            self._light(pose, reflectance, rng)
            canvas.cast_shadows(join([Mesh(skin.vertices, self._head.shadow_triangles), *worn]))
            canvas.begin(scene.camera.size, room)
            self._draw_skin(pose, skin, reflectance)
            self._draw_eyes(pose, reflectance, rng)
            canvas.set(two_sided=1.0)
            canvas.draw("prop", things)
            canvas.set(pattern=figure.pattern)
            lashes = [lash_mesh(lids, figure, side) for lids, side in zip(pose.lids, (-1, 1), strict=True)]
            canvas.draw("lashes", join(lashes), blend=True, covers=False)
            if lenses is not None:
                self._draw_lenses(pose, lenses, rng)
            return canvas.picture(), label(pose, self._head, canvas.distances)

    def _dress(self, person: Person) -> tuple[Figure, Mesh, Mesh]:
        """The person, what turns with their head, and what stays with their body."""
        figure = Figure(person, self._head, self._skins)
        on_head = [props.mouth(figure)]
        if figure.long_hair:
            on_head.append(props.long_hair(figure))
        return figure, join(on_head), props.shoulders(figure)

    def _wear(self, pose: Pose) -> tuple[list[Mesh], Mesh | None]:
        """What casts a shadow on the face, and any lenses."""
        scene, figure = pose.scene, pose.figure
        worn, lenses = [], None
        if scene.hair or figure.fringe:
            worn.append(props.fringe(figure, scene.hair))
        if scene.mask:
            worn.append(props.mask(figure, pose.vertices, pose.vertices[self._head.landmarks]))
        if scene.glasses:
            frame, lenses = props.glasses(figure, scene.glasses == "dark")
            worn.append(frame)
        if scene.hand is not None:
            worn.append(props.hand(figure, np.random.default_rng([scene.setting, 2]), pose.vertices, scene.hand))
        return worn, lenses

    def _light(self, pose: Pose, reflectance: float, rng: np.random.Generator) -> None:
        light = pose.scene.light
        key, fill = direction(*light.key), direction(*light.fill)
        # A camera exposes for the whole scene, so it makes up for only part of a dark skin.
        on_face = np.dot(light.strengths, (0.25 + 0.6 * max(key[2], 0), 0.25 + 0.6 * max(fill[2], 0), 0.75))
        gain = light.exposure * 0.29 / (on_face * reflectance**0.62 * 0.3**0.38)
        key, fill = key @ pose.head_turn, fill @ pose.head_turn
        to_shadow = np.eye(4)
        to_shadow[:3, :3] = rotation(*angles(key)).T / SHADOW_REACH_CM[:, None]
        to_shadow[:3, 3] = to_shadow[:3, :3] @ (0, 0, -5)
        self._canvas.set(
            to_clip=pose.view.matrix(),
            to_shadow=to_shadow,
            lens=pose.view.lens,
            key=key,
            fill=fill,
            up=pose.head_turn[1],
            strengths=np.multiply(light.strengths, gain),
            softness=log_uniform(rng, 0.007, 0.03),
            socket=(*pose.figure.between_eyes, pose.figure.socket_shade),
            contrast=rng.uniform(0.1, 0.9),
            two_sided=0.0,
        )

    def _draw_skin(self, pose: Pose, skin: Mesh, reflectance: float) -> None:
        figure, expression = pose.figure, pose.scene.expression
        squeezed = [expression.get("cheekSquint", 0) + expression.get("cheekSquint" + side, 0) for side in ("_R", "_L")]
        self._canvas.set(
            skin=(reflectance, figure.gloss * (0.4 + 1.5 * reflectance), figure.hair),
            liner=figure.liner,
            crease=figure.crease,
            lowered=[lids.lowered for lids in pose.lids],
            squeezed=np.clip(squeezed, 0, 1) * 0.4 + figure.wrinkles,
            wet_margin=figure.wet_margin,
            strands=figure.strands,
        )
        for shader, triangles in figure.skin_triangles.items():
            self._canvas.draw(shader, Mesh(skin.vertices, triangles), cull=True)

    def _draw_eyes(self, pose: Pose, reflectance: float, rng: np.random.Generator) -> None:
        figure, infrared = pose.figure, pose.scene.light.infrared
        key, fill, _ = np.divide(pose.scene.light.strengths, sum(pose.scene.light.strengths))
        sizes = rng.uniform(0.09, 0.26, 2)
        glints = (sizes[0], key * log_uniform(rng, 0.3, 4), sizes[1], fill * log_uniform(rng, 0.8, 12))
        glow = rng.uniform(0.3, 1.0) if infrared == "bright" else 0.0
        colours = (reflectance * 0.9, figure.iris_infrared) if infrared else (figure.sclera, figure.iris)
        self._canvas.set(
            cornea=(CORNEA_RADIUS, REFRACTIVE_INDEX),
            colours=(*colours, 0.6 * reflectance + 0.02, glow),
            pupil=(
                rng.uniform(0.15, 0.33) if infrared else rng.uniform(0.11, 0.26),
                figure.pattern,
                rng.uniform(0.18, 0.5),
            ),
            glints=(0.16, 3, 0.1, 0) if infrared else glints,
        )
        for ball, turn, lids in zip(figure.eyeballs, pose.eye_turns, pose.lids, strict=True):
            shape = (ball.radius, ball.iris_radius, ball.cornea_centre, ball.iris_plane)
            self._canvas.set(centre=ball.centre, turn=turn.T, ball=shape)
            self._canvas.draw("eye", opening_mesh(lids))

    def _draw_lenses(self, pose: Pose, lenses: Mesh, rng: np.random.Generator) -> None:
        dark = pose.scene.glasses == "dark"
        tint = rng.uniform(0.84, 1.0) if dark else rng.uniform(0.02, 0.14)
        glare = rng.uniform(0.08, 0.45) if rng.random() < 0.5 else 0.0
        screen = (*rng.normal(0, 0.25, 2), *rng.uniform(0.04, 0.22, 2))
        self._canvas.set(glass=(tint, log_uniform(rng, 0.04, 0.4), glare), screen=screen)
        self._canvas.draw("lens", lenses, blend=True, covers=dark)

"""OpenGL with no display: the context, the shaders and the buffers."""

import os
from importlib.resources import files
from typing import Any

import cv2
import moderngl
import numpy as np

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge_export.rendering.geometry import FAR, NEAR
from pupiledge_export.rendering.surfaces import COLUMNS, Mesh

SAMPLES = 2  # across and down a pixel
LARGEST = 4096
SHADOW_SIZE = 160
ATTRIBUTES = (("position", 3), ("normal", 3), ("texel", 2), ("first", 4), ("second", 2))
UNITS = {"noise": 0, "shadows": 1, "atlas": 2, "room": 3}


def _context() -> moderngl.Context:
    os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads cost more than they save on pictures so small
    settings: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    try:
        return moderngl.create_context(require=330, standalone=True, **settings)
    except Exception as error:  # glcontext raises nothing narrower
        cure = "sudo apt install libegl1 libgl1 libgl1-mesa-dri"
        raise PupiledgeError(f"rendering needs OpenGL through EGL ({error}): {cure}") from error


def _source(name: str, switch: str = "") -> str:
    folder = files(__package__) / "shaders"
    return (
        (folder / "common.glsl").read_text() + (f"#define {switch}\n" if switch else "") + (folder / name).read_text()
    )


class Canvas:
    """Draw inside `with canvas.gl:`, which makes its context the current one."""

    def __init__(self) -> None:
        self.gl = gl = _context()
        self._vertices, self._triangles = gl.buffer(reserve=4, dynamic=True), gl.buffer(reserve=4, dynamic=True)
        self._arrays = {name: self._array("lit", name) for name in ("skin", "eye", "lashes", "prop", "lens")}
        self._arrays["shadow"] = self._array("shadow", "shadow")
        self._arrays |= {part: self._array("lit", "skin", part.upper()) for part in ("lids", "scalp")}
        self._uniforms: dict[str, list[Any]] = {}
        for array in self._arrays.values():
            for name in array.program:
                self._uniforms.setdefault(name, []).append(array.program[name])
        self._textures: dict[str, moderngl.Texture] = {}
        self._shadows = gl.depth_texture((SHADOW_SIZE, SHADOW_SIZE))
        self._shadows.compare_func = ""
        self._shadows.repeat_x = self._shadows.repeat_y = False
        self._shadows.filter = (moderngl.NEAREST, moderngl.NEAREST)
        self._shadow_frame = gl.framebuffer(depth_attachment=self._shadows)
        self._frame: Any = None
        self.set(**UNITS)
        self.load("noise", np.random.default_rng(0).integers(0, 256, (128, 128), np.uint8))
        gl.front_face = "cw"  # the picture is drawn upside down
        gl.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA

    def _array(self, vertex: str, fragment: str, switch: str = "") -> moderngl.VertexArray:
        program = self.gl.program(_source(f"{vertex}.vert"), _source(f"{fragment}.frag", switch))
        used = [name for name, _ in ATTRIBUTES if name in set(program)]
        layout = " ".join(f"{size}f" if name in used else f"{size}x4" for name, size in ATTRIBUTES)
        return self.gl.vertex_array(program, [(self._vertices, layout, *used)], self._triangles)

    def set(self, **uniforms: Any) -> None:
        """Give values to every shader that uses them."""
        for name, value in uniforms.items():
            flat = np.asarray(value).T.ravel().tolist()
            for uniform in self._uniforms[name]:
                uniform.value = tuple(flat) if len(flat) > 1 else flat[0]

    def load(self, name: str, picture: np.ndarray) -> None:
        """A texture keeps the size that it first had."""
        if name not in self._textures:
            self._textures[name] = self.gl.texture(picture.shape[1::-1], np.atleast_3d(picture).shape[2])
        self._textures[name].write(np.ascontiguousarray(picture))
        self._textures[name].use(UNITS[name])

    def cast_shadows(self, mesh: Mesh) -> None:
        self._shadow_frame.use()
        self._shadow_frame.clear()
        self.draw("shadow", mesh)
        self._shadows.use(UNITS["shadows"])

    def begin(self, size: tuple[int, int], backdrop: np.ndarray) -> None:
        if not 0 < min(size) <= max(size) <= LARGEST:
            raise UsageError(f"a picture's sides must be from 1 to {LARGEST} pixels, not {size}")
        fine = (size[0] * SAMPLES, size[1] * SAMPLES)
        if self._frame is None or self._frame.size != fine:
            if self._frame is not None:
                for part in (*self._frame.color_attachments, self._frame.depth_attachment, self._frame):
                    part.release()
            self._frame = self.gl.framebuffer(self.gl.texture(fine, 1), self.gl.depth_renderbuffer(fine))
        self._frame.use()
        self._frame.clear()
        self._frame.color_attachments[0].write(cv2.resize(backdrop, fine))

    def draw(self, shader: str, mesh: Mesh, *, cull: bool = False, blend: bool = False, covers: bool = True) -> None:
        """What `covers` hides that which is behind it from `distances`."""
        assert mesh.vertices.shape[1] == COLUMNS
        self.gl.enable_only(moderngl.DEPTH_TEST | cull * moderngl.CULL_FACE | blend * moderngl.BLEND)
        if not covers:
            self._frame.depth_mask = False
        for buffer, values in ((self._vertices, mesh.vertices), (self._triangles, mesh.triangles)):
            buffer.orphan(values.nbytes)
            buffer.write(np.ascontiguousarray(values))
        self._arrays[shader].render(vertices=mesh.triangles.size)
        if not covers:
            self._frame.depth_mask = True

    def picture(self) -> np.ndarray:
        width, height = self._frame.size
        fine = np.frombuffer(self._frame.read(components=1), np.uint8).reshape(height, width)
        return cv2.resize(fine, (width // SAMPLES, height // SAMPLES), interpolation=cv2.INTER_AREA)

    def distances(self, pixels: np.ndarray) -> np.ndarray:
        """How far along the camera's axis the nearest thing is at each of these places; 0 outside the picture."""
        spots = np.floor((pixels + 0.5) * SAMPLES).astype(int)
        inside = ((spots >= 0) & (spots < self._frame.size)).all(axis=1)
        found = np.zeros(len(pixels))
        if inside.any():
            corner = spots[inside].min(axis=0)
            x, y = (spots[inside] - corner).T
            window = (*corner.tolist(), int(x.max()) + 1, int(y.max()) + 1)
            depths = np.frombuffer(self._frame.read(window, 1, attachment=-1, dtype="f4"), np.float32)
            found[inside] = FAR * NEAR / (FAR - depths.reshape(window[3], -1)[y, x].astype(float) * (FAR - NEAR))
        return found

"""The eyeball: a sphere, a smaller sphere for the cornea, and a flat iris behind it. `eye.frag` traces the same."""

from dataclasses import dataclass

import numpy as np

from pupiledge_export.rendering.geometry import angles, rotation, unit

CORNEA_RADIUS = 0.78  # cm
CHAMBER_DEPTH = 0.35  # from the cornea's apex to the iris
REFRACTIVE_INDEX = 1.336


@dataclass(frozen=True)
class Eyeball:
    centre: np.ndarray
    radius: float
    iris_radius: float
    kappa: tuple[float, float]  # yaw and pitch of the pupil's axis from the line of sight

    @property
    def cornea_centre(self) -> float:
        """Along the axis, so that the two spheres meet at the rim of the iris."""
        return float(np.sqrt(self.radius**2 - self.iris_radius**2) - np.sqrt(CORNEA_RADIUS**2 - self.iris_radius**2))

    @property
    def iris_plane(self) -> float:
        return self.cornea_centre + CORNEA_RADIUS - CHAMBER_DEPTH

    def turned_to(self, target: np.ndarray) -> np.ndarray:
        return rotation(*angles(target - self.centre)) @ rotation(*self.kappa)

    def apparent_pupil(self, axis: np.ndarray, lens: np.ndarray) -> np.ndarray:
        """The point of the cornea through which `lens` sees the pupil's centre."""
        cornea, pupil = self.centre + axis * self.cornea_centre, self.centre + axis * self.iris_plane
        towards = lens - cornea
        sideways = unit(towards - axis * (towards @ axis))
        arc = np.linspace(0, 1.2, 49)[:, None]
        normals = np.cos(arc) * axis + np.sin(arc) * sideways
        tangents = np.cos(arc) * sideways - np.sin(arc) * axis
        places = cornea + CORNEA_RADIUS * normals
        snell = (tangents * (REFRACTIVE_INDEX * unit(places - pupil) - unit(lens - places))).sum(axis=1)
        found = np.interp(0, np.maximum.accumulate(snell), arc[:, 0])
        return cornea + CORNEA_RADIUS * (np.cos(found) * axis + np.sin(found) * sideways)

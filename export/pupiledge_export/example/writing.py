"""The study's files: what a researcher would have after the sittings, and the truth to hold the results against."""

import csv
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from pupiledge.errors import UsageError
from pupiledge.records.sample import Point
from pupiledge.viewers.video_writer import VideoWriter
from pupiledge_export.example import design
from pupiledge_export.example.design import DOTS, TRIALS
from pupiledge_export.example.participants import PARTICIPANTS, Participant
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Scene
from pupiledge_export.synthesis.camera import noise

FPS = 30
SEAT = (0.0, 0.06, 0.55)  # metres from a camera on top of the screen
GONE = (0.9, 0.06, 0.55)
GRAIN = 2.0  # grey levels of the sensor's noise
EYES = np.s_[272:320, 256:384]  # only these pixels get it, which keeps the videos small and quick to make

log = logging.getLogger("pupiledge.example")


def write_study(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use and is left as it is; name a new folder")
    renderer = Renderer()
    for part in ("videos", "dots", "trials", "stimuli"):
        (folder / part).mkdir(parents=True)
    for trial in TRIALS:
        (folder / "stimuli" / f"{trial.name}.png").write_bytes(cv2.imencode(".png", trial.picture())[1].tobytes())
    areas = ((trial.name, name, *box) for trial in TRIALS for name, box in trial.areas.items())
    _write_table(folder / "areas.csv", "trial,area,left,top,right,bottom", areas)
    truth = (row for participant in PARTICIPANTS for row in _truth(participant))
    _write_table(folder / "truth.csv", "participant,trial,area,look_percent,first_look_s,fixation_count", truth)
    for participant in PARTICIPANTS:
        _write_table(folder / "dots" / f"{participant.name}.csv", "t,x,y", _dots(participant))
        _write_table(folder / "trials" / f"{participant.name}.csv", "trial,start,end,stimulus", _trials())
        _film(participant, renderer, folder / "videos" / f"{participant.name}.mp4")
        log.info("Rendered %s.", participant.name)


def _write_table(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split(","))
        writer.writerows([round(cell, 3) if isinstance(cell, float) else cell for cell in row] for row in rows)


def _dots(participant: Participant) -> Iterator[tuple[object, ...]]:
    for number, place in enumerate([*DOTS, ("", "")]):
        yield design.FIRST_DOT_S + number * design.DOT_S - participant.log_offset, *place


def _trials() -> Iterator[tuple[object, ...]]:
    for number, trial in enumerate(TRIALS):
        start = design.start_of(number)
        yield trial.name, start, start + design.TRIAL_S, f"../stimuli/{trial.name}.png"


def _truth(participant: Participant) -> Iterator[tuple[object, ...]]:
    """As `summary` defines its figures. Each rest of the eyes is one fixation, even with a blink in it."""
    frames = participant.frames(FPS)
    for number, trial in enumerate(TRIALS):
        during = frames[round(design.start_of(number) * FPS) :][: round(design.TRIAL_S * FPS)]
        seen = [(index / FPS, point) for index, (point, is_shut) in enumerate(during) if point and not is_shut]
        for name, (left, top, right, bottom) in trial.areas.items():
            inside = [t for t, (x, y) in seen if left <= x < right and top <= y < bottom]
            rests = sum(next(rest)[0] in inside for _, rest in groupby(seen, lambda look: look[1]))
            share = 100 * len(inside) / len(seen) if seen else ""
            yield participant.name, trial.name, name, share, inside[0] if inside else "", rests


def _film(participant: Participant, renderer: Renderer, path: Path) -> None:
    """Each look is rendered once, and shown for as long as it lasts."""
    seated = Scene(participant.person, SEAT, head=(0.0, 8.0, 0.0), setting=participant.person.seed)
    width, height = design.SCREEN_M

    @cache
    def picture(point: Point | None, is_shut: bool) -> np.ndarray:
        if point is None:
            return renderer.render(replace(seated, position=GONE))[0]
        target = (width * (0.5 - point[0]), 0.01 + height * point[1], 0.0)  # the screen's right is the picture's left
        return renderer.render(replace(seated, target=target, closure=(float(is_shut),) * 2))[0]

    chance = np.random.default_rng(participant.person.seed)
    with VideoWriter(path, seated.camera.size[::-1], FPS) as video:
        for number, (point, is_shut) in enumerate(participant.frames(FPS)):
            grey = (picture(design.MIDDLE, True) if point and is_shut else picture(point, False)).copy()
            grey[EYES] = np.clip(grey[EYES] + GRAIN * noise(chance, grey[EYES].shape), 0, 255)
            video.write(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), number / FPS)

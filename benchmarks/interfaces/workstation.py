"""`render`, `evaluate` and `train`. The export extra is imported only for these rows."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from interfaces.inputs import Inputs
from interfaces.rows import Row, Times, cpu_s, pupiledge, work_in_turns
from pupiledge import Tracker
from pupiledge.app.cli import main
from pupiledge.system.pictures import read_grey

RENDERS = 60
DRAWING = ("set", "load", "begin", "draw", "cast_shadows", "picture")


@contextmanager
def _noting(owner: type, names: tuple[str, ...], note: Callable[[partial[Any]], object]) -> Iterator[None]:
    """`note` hears each call of these methods, but for those that one of them makes."""
    inside = False

    def noted(method: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object, **named: object) -> object:
            nonlocal inside
            was_inside, inside = inside, True
            if not was_inside:
                note(partial(method, *arguments, **named))
            result = method(*arguments, **named)
            inside = was_inside
            return result

        return call

    with ExitStack() as patches:
        for name in names:
            patches.enter_context(patch.object(owner, name, noted(getattr(owner, name))))
        yield


def _render_to(folder: Path) -> Path:
    pupiledge("render", "--out", folder, "--count", RENDERS)
    return folder


def _render(inputs: Inputs) -> Times:
    from pupiledge_export.rendering.canvas import Canvas

    folders = (inputs.folder / str(number) for number in count())
    calls: list[partial[Any]] = []
    with _noting(Canvas, DRAWING, calls.append):
        _render_to(next(folders))

    def draw() -> None:
        with calls[0].args[0].gl:
            for call in calls:
                call()

    return work_in_turns(lambda: _render_to(next(folders)), draw, RENDERS, turns=1)


def _evaluate(inputs: Inputs) -> Times:
    from pupiledge_export.datasets import read_faces

    folder, tracker = _render_to(inputs.folder / "renders"), Tracker()
    pictures = [face.path for face in read_faces(folder)]
    ours = partial(pupiledge, "evaluate", folder)
    return work_in_turns(ours, lambda: [tracker.locate(read_grey(path)) for path in pictures], len(pictures))


def _train(inputs: Inputs) -> Times:
    from pupiledge_export.training.learning import BATCH, Learner

    folder = _render_to(inputs.folder / "renders")
    layers: list[tuple[int, np.ndarray]] = []

    def note(call: partial[Any]) -> None:
        learner, lesson = call.args[:2]
        layers.extend((len(lesson.features), np.asarray(weights, np.float32)) for weights in learner.network.weights)

    def multiply() -> None:
        """Forwards, and backwards for the weights."""
        for examples, weights in layers:
            batch = np.ones((BATCH, len(weights)), np.float32)
            for _ in range(0, examples, BATCH):
                batch.T @ (batch @ weights)

    # It may find the adapted model no better than the shipped one, but only after all the work.
    command = ["train", str(folder), "--from", "shipped", "--out", str(inputs.folder / "adapted")]
    with _noting(Learner, ("learn",), note), redirect_stdout(printed := StringIO()):
        ours = cpu_s(partial(main, command))
    if "frames set aside" not in printed.getvalue():
        sys.exit("pupiledge train did not finish")
    return ours, cpu_s(multiply)


ROWS = [
    Row(f"`render`, {RENDERS} heads", "picture", "its calls to OpenGL, replayed", _render),
    Row(f"`evaluate`, {RENDERS} renders", "picture", "reading and `Tracker.locate`", _evaluate),
    Row(f"`train --from`, {RENDERS} renders", "run", "the matrix products of its learning", _train),
]

"""Training a cascade stage by stage, each as a step that a resumed run need not repeat."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from pupiledge.model.parts import NO_GATE, ONE_Q12, Cascade
from pupiledge_export.recipe import CascadeRecipe
from pupiledge_export.training.descent import Task, train_stage, with_stage
from pupiledge_export.training.quantising import FloatLayer, FloatStage
from pupiledge_export.training.steps import Arrays, Steps, digest

TrainedCascade = tuple[Cascade, list[FloatStage]]  # quantised, and as it was before


def trained_cascade(
    steps: Steps,
    name: str,
    recipe: CascadeRecipe,
    key: str,
    prepared: Callable[[], tuple[Task, Cascade]],
    before_judging: Callable[[Cascade], None] | None = None,
) -> TrainedCascade:
    """`prepared` gives the task and the cascade with no stages; it is called only if there is something to train.

    `before_judging` is called once, with the stages that come before the first one that does not move the points.
    """
    key = digest(key, recipe.pictures, recipe.rendered)
    empty = steps.done(f"{name}-start", key, lambda _: vars(replace(prepared()[1], stages=())))
    names = tuple(empty["points"].tolist()), tuple(empty["scores"].tolist())
    cascade = Cascade(empty["mean_shape_q12"], (), *names, bool(empty["realigns"]))
    moving = len(list(takewhile(lambda settings: settings.moves, recipe.stages)))

    def work(index: int, so_far: Cascade, rng: np.random.Generator) -> Arrays:
        nonlocal before_judging
        if before_judging and index >= moving:
            ungated = tuple(replace(stage, gate_q12=NO_GATE) for stage in so_far.stages[:moving])
            before_judging(replace(so_far, stages=ungated))
            before_judging = None
        stage = train_stage(so_far, prepared()[0], recipe, index, rng)
        layers = (layer._asdict().items() for layer in stage.layers)
        return {"patches": stage.patches} | {f"{i}.{part}": v for i, parts in enumerate(layers) for part, v in parts}

    stages = []
    for number, settings in enumerate(recipe.stages, 1):
        # A gate plays no part in training, so it can be changed at no cost.
        key = digest(key, replace(recipe, stages=(replace(settings, gate=0.0),)))
        arrays = steps.done(f"{name}-{number}", key, partial(work, number - 1, cascade))
        depths = range(len(settings.hidden) + 1)
        layers = [FloatLayer(*(arrays[f"{i}.{part}"] for part in FloatLayer._fields)) for i in depths]
        gate_q12 = round(settings.gate * ONE_Q12)
        stages.append(FloatStage(arrays["patches"], layers, settings.moves, gate_q12))
        cascade = with_stage(cascade, stages[-1])
    return cascade, stages

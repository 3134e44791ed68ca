"""Train on the data and on ten times the data, and fail if time or memory grows faster than that.

The larger set repeats every face. The recipe's picture counts grow with it, from a twentieth of the default to a half.
"""

import argparse
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from pupiledge_export.datasets import read_training_data, split_by_subject
from pupiledge_export.recipe import read_recipe
from pupiledge_export.training.parallel import train
from pupiledge_export.training.run import Run, TrainingData

GROWTH = 10
SMALL_SHARE = 20


def measure(data: Path, times: int) -> tuple[int, float, float]:
    """Faces, CPU seconds and peak megabytes, of one process."""
    recipe, (faces, face_free) = read_recipe("default"), read_training_data(data)
    training = split_by_subject(faces, recipe.validation_share, recipe.seed)[0] * times

    def scaled(count: int) -> int:
        return count * times // SMALL_SHARE

    recipe = replace(
        recipe,
        detector=replace(
            recipe.detector, windows=scaled(recipe.detector.windows), scenery=scaled(recipe.detector.scenery)
        ),
        face=replace(recipe.face, pictures=scaled(recipe.face.pictures), rendered=0.0),
        eye=replace(recipe.eye, pictures=scaled(recipe.eye.pictures), rendered=0.0),
        renders=None,
        gaze=None,
        head=None,
    )
    with tempfile.TemporaryDirectory() as folder:
        train(Run.begin(Path(folder), recipe, TrainingData(training, face_free * times)), jobs=1)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return len(training), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for pupiledge train")
    data = parser.parse_args().data
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(measure, [data, data], [1, GROWTH])
    for faces, seconds, megabytes in (small, large):
        print(f"{faces:,} faces: {seconds:.0f} s of CPU, {megabytes:,.0f} MB")
    time_ratio, memory_ratio = large[1] / small[1], large[2] / small[2]
    print(f"{GROWTH} times the data took {time_ratio:.1f} times the time and {memory_ratio:.1f} times the memory")
    return int(max(time_ratio, memory_ratio) > GROWTH)


if __name__ == "__main__":
    sys.exit(main())

"""Count the wanted and unwanted clicks of simulated users, through `pupiledge track` and its USB reports."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from pointing import choosing, real_blinks
from pointing.habits import idling
from pointing.people import FOV, FPS, Sitter
from pointing.rig import WAYS, Rig
from pupiledge.vision.readout import USUAL_FOV

STARE_S = 120  # between one choice and the next


def unwanted(seeds: range, minutes: float) -> None:
    """The first dwell on a chosen tile is wanted, and any other click or key is not."""
    causes: dict[str, Counter[str]] = {way: Counter() for way in WAYS}
    wanted, wishes, pauses, stares = Counter[str](), 0, 0, max(round(60 * minutes / STARE_S), 1)
    for seed in seeds:
        sitter, names = Sitter(seed), []
        with Rig(list(WAYS), sitter.calibration(), FOV) as rig:
            for name, pose in idling(sitter.rng, 60 * minutes, stares, rig.is_paused):
                rig.show(sitter.frame(pose))
                names.append(name)
        pauses += rig.pauses
        if seconds := names.count("resuming") // FPS:
            print(f"Person {seed} spent {seconds} s more in resuming.")
        choices = np.cumsum([name == "choice" != last for last, name in zip(["", *names], names, strict=False)])
        wishes += choices[-1]
        for way, host in rig.hosts.items():
            made = set()
            for frame, _ in host.presses:
                name, choice = names[frame - 1], choices[frame - 1]
                if name == "choice" and "dwell" in way and choice not in made:
                    made.add(choice)
                else:
                    causes[way][f"{name} (person {seed})"] += 1
            wanted[way] += len(made)
    print(f"Unwanted clicks of {len(seeds)} people in {minutes:g} minutes each, with {pauses} unwanted pauses:")
    for way, found in causes.items():
        made_too = f"; {wanted[way]} of {wishes} wanted ones came" * ("dwell" in way)
        print(
            f"  {way}: {found.total()}{made_too}", *(f"{count} at {cause}" for cause, count in found.items()), sep="; "
        )


def _print_choices(caption: str, by_person: list[list[tuple[bool, float]]]) -> None:
    hits, seconds = np.concatenate(by_person).T
    each = " ".join(str(sum(not hit for hit, _ in results)) for results in by_person)
    print(
        f"{caption}: {100 * hits.mean():.1f}% of {len(hits)}, in {np.median(seconds):.1f} s; misses by person: {each}"
    )


def wanted(seeds: range, part: str, count: int) -> None:
    results: dict[str, list] = {}
    for seed in seeds:
        sitter = Sitter(seed)
        calibration = sitter.calibration()
        for way in WAYS:
            if part == "tiles" and way.startswith("gaze"):
                results.setdefault(way, []).append(choosing.tiles(sitter, calibration, way))
            elif part == "buttons" and way.startswith("head"):
                results.setdefault(way, []).append(choosing.buttons(sitter, calibration, way, count))
    for way, by_person in results.items():
        _print_choices(f"Choices that land on their {part[:-1]} ({way})", by_person)


def blinks(folder: Path) -> None:
    """The first rest gets no click, so any is unwanted."""
    clicks, count, sitter = Counter[str](), 0, Sitter(0)
    for frames in real_blinks.stares(folder):
        with Rig(list(WAYS), real_blinks.centred_on(frames), USUAL_FOV) as rig:
            for frame in frames:
                rig.show(sitter.noisy(frame))
        clicks.update({way: len(host.presses) for way, host in rig.hosts.items()})
        count += 1
    if not count:
        sys.exit(f"{folder} has no clip with a labelled blink")
    print(f"Clicks in {count} stares with {real_blinks.BLINKS} real blinks each:")
    print(*(f"  {way}: {clicks[way]}" for way in WAYS), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=("unwanted", "tiles", "buttons", "blinks"))
    parser.add_argument("--data", type=Path, default=Path("data"), help="a folder that holds blinks/")
    parser.add_argument("--first", type=int, default=600, help="the first person's seed; default: %(default)s")
    parser.add_argument("--people", type=int, default=8, help="default: %(default)s")
    parser.add_argument("--minutes", type=float, default=10, help="for each person; default: %(default)s")
    parser.add_argument("--buttons", type=int, default=12, help="for each person and way; default: %(default)s")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.people)
    for part in args.parts:
        if part == "unwanted":
            unwanted(seeds, args.minutes)
        elif part == "blinks":
            blinks(args.data / "blinks")
        else:
            wanted(seeds, part, args.buttons)


if __name__ == "__main__":
    main()

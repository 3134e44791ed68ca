"""The trials on the summary's page: for each, a heat map, scan paths and its areas' figures."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from pupiledge.behaviour.summary.figures import area_figures
from pupiledge.behaviour.summary.looking import HEAT_CELLS, MOST_DRAWN, Looks
from pupiledge.behaviour.summary.study import AreaSums, Pooled, Study
from pupiledge.errors import PupiledgeError
from pupiledge.viewers.documents.charts import COLOURS, HEAT
from pupiledge.viewers.documents.page import UNKNOWN, Table, folded, spelt, table, text
from pupiledge.viewers.documents.stimuli import Stimulus, heat_picture, read_stimulus

_WIDTH = 1000  # of a drawing, in its own units
_USUAL_ASPECT = 16 / 9
_BLUR = 20  # 2% of the screen's width, which is less than a calibration's error
_MOST_OWN_PATHS = 1500  # on the whole page
_MOST_FIXATIONS = 150  # of one path
_MOST_LABELS = 12  # a page of text has an area for each word
_MOST_OPEN_ROWS = 300


def stimuli(study: Study) -> tuple[dict[Path, Stimulus], list[str]]:
    """The trials' pictures, and a note on those that cannot be drawn."""
    paths = dict.fromkeys(trial.picture for trial in study.trials.values() if trial.picture)
    found: dict[Path, Stimulus] = {}
    failed: dict[str, list[str]] = {}
    for path in paths:
        try:
            found[path] = read_stimulus(path, 960 if len(paths) <= 50 else 560)
        except PupiledgeError as error:
            failed.setdefault(str(error), []).append(path.name)
    notes = [
        f"The stimulus {first} is not drawn: {cause}." + f" The same goes for {len(more):,} more." * bool(more)
        for cause, (first, *more) in failed.items()
    ]
    return found, notes


def section(study: Study, pictures: Mapping[Path, Stimulus], poor: set[str]) -> Iterator[str]:
    """`poor` names the poor sittings."""
    if not study.trials:
        return
    ids = {path: f"stimulus{number}" for number, path in enumerate(pictures)}
    yield '<h2>Trials</h2>\n<svg class="stock">'
    for path, (address, aspect) in pictures.items():  # once, however often it is drawn
        yield f'<image id="{ids[path]}" {_size(aspect)} preserveAspectRatio="none" href="{address}"/>\n'
    yield '</svg><p class="aside">Each drawing is the whole screen. '
    yield "In a scan path, a larger circle is a longer fixation, and the first is filled in. "
    yield "Heat maps and means leave out a poor sitting, unless it is only short or there is no other. " * bool(poor)
    yield "</p>\n"
    if study.more_trials:
        yield f"<p>These are the first {MOST_DRAWN:,} trials. The CSV has them all.</p>\n"
    rows = sum(len(trial.listed) * max(len(trial.layout.names), 1) for trial in study.trials.values())
    for trial in study.trials.values():
        picture = pictures.get(trial.picture) if trial.picture else None
        backdrop = f'<use href="#{ids[trial.picture]}"/>' if picture and trial.picture else ""
        screen = _Screen(backdrop, picture.aspect if picture else _USUAL_ASPECT)
        yield f'<section class="trial"><h3>{text(f"Trial {trial.name}" if trial.name else "The whole sitting")}</h3>'
        trial.listed.sort(key=lambda own: own[0] in poor)
        yield from _trial(trial, screen)
        if trial.showings > 1:
            each = _each_sitting(trial, screen, _MOST_OWN_PATHS // len(study.trials), poor)
            yield folded("Each sitting", each, is_open=rows <= _MOST_OPEN_ROWS)
        yield "</section>\n"


def _size(aspect: float) -> str:
    return f'width="{_WIDTH}" height="{_WIDTH / aspect:.0f}"'


class _Screen:
    def __init__(self, backdrop: str, aspect: float) -> None:
        self._backdrop, self._aspect = backdrop, aspect
        self._scale = np.array([[_WIDTH], [_WIDTH / aspect]])

    def figure(self, caption: str, marks: str, labels: str = "", keys: str = "") -> str:
        return (
            f'<figure><figcaption>{text(caption)}</figcaption><div class="screen">'
            f'<svg viewBox="0 0 {_WIDTH} {_WIDTH / self._aspect:.0f}" role="img" aria-label="{text(caption)}">'
            f"{self._backdrop}{marks}</svg>{labels}</div>{keys}</figure>"
        )

    def heat(self, seconds: np.ndarray) -> str:
        columns, rows = (np.arange(count) / count * size for count, size in zip(HEAT_CELLS, self._scale, strict=True))
        across, down = (np.exp(-(((at[:, None] - at) / _BLUR) ** 2) / 2) for at in (columns, rows))
        heat = down @ seconds.reshape(HEAT_CELLS[::-1]) @ across
        address = heat_picture(np.sqrt(heat / (heat.max() or 1)))
        return f'<image class="heat" {_size(self._aspect)} preserveAspectRatio="none" href="{address}"/>'

    def outlines(self, boxes: np.ndarray) -> str:
        corners = (boxes[..., 0].clip(0, 1) * np.tile(self._scale, (2, 1))).T.tolist()
        steps = "".join(f"M{a:.0f} {b:.0f}H{c:.0f}V{d:.0f}H{a:.0f}z" for a, b, c, d in corners)
        return steps and f'<path class="halo" d="{steps}"/><path class="areas" d="{steps}"/>'

    def path(self, looks: Looks, colour: str) -> str:
        """A fixation beside the screen is drawn on its edge."""
        path = looks.path[:, ~np.isnan(looks.path[2])][:, :_MOST_FIXATIONS]
        x, y = np.rint(path[2:].clip(0, 1) * self._scale).astype(int).tolist()
        radii = np.rint(np.minimum(26 * np.sqrt(path[1]), 60) + 3).astype(int).tolist()
        circles = [f"M{a - r} {b}a{r} {r} 0 1 0 0-.1z" for a, b, r in zip(x, y, radii, strict=True)]
        line = "L".join(f"{a} {b}" for a, b in zip(x, y, strict=True))
        stops = "".join(circles)
        return line and (
            f'<g class="scan" color="{colour}"><path class="halo" d="M{line}{stops}"/><path class="way" d="M{line}"/>'
            f'<path class="stops" d="{stops}"/><path class="first" d="{circles[0]}"/></g>'
        )


def _trial(trial: Pooled, screen: _Screen) -> Iterator[str]:
    names, boxes, firsts = trial.layout
    outlines, labels = screen.outlines(boxes), ""
    if len(names) <= _MOST_LABELS:
        for name, (left, top, right, _) in zip(names, boxes[:, firsts, 0].clip(0, 1).T.tolist(), strict=True):
            if right > left and top < 1:
                labels += (
                    f'<span style="left:{left:.1%};top:{top:.1%};max-width:{right - left:.1%}">{text(name)}</span>'
                )
    drawn = list(zip(trial.listed, COLOURS, strict=False))
    paths = "".join(screen.path(looks, colour) for (_, looks), colour in drawn[::-1])
    keys = [f'<i style="border-top:3px solid {colour}"></i>{text(name)}' for (name, _), colour in drawn]
    shades = "".join(f'<i class="shade" style="border-color:{colour}"></i>' for colour in HEAT)
    scale = f"brief {shades} longest" if trial.pool.heat.any() else "No point fell on the screen."
    yield '<div class="screens">'
    yield screen.figure("Heat map", screen.heat(trial.pool.heat) + outlines, labels, _keys([scale]))
    caption = "Scan path" if trial.showings == 1 else f"Scan paths: {len(drawn)} of {trial.showings:,}"
    yield screen.figure(caption, outlines + paths, keys=_keys(keys if paths else ["No fixation has a place."]))
    yield "</div>\n"
    if trial.pool.areas:
        yield table(_areas(trial))


def _keys(keys: Iterable[str]) -> str:
    return f'<ul class="keys">{"".join(f"<li>{key}" for key in keys)}</ul>'


def _areas(trial: Pooled) -> Table:
    several, rows = trial.showings > 1, []
    for area, values in trial.pool.areas.items():
        sums = AreaSums(*values.tolist())
        first = f"{sums.first_look_s / sums.looked:.2f} s" if sums.looked else "never"
        fixations = f"{sums.fixations / sums.with_fixations:.{int(several)}f}" if sums.with_fixations else UNKNOWN
        looked = [f"{sums.looked:,.0f} of {sums.showings:,.0f}"] * several
        rows.append([area, f"{sums.look_percent / sums.showings:.1f}%", first, fixations, *looked])
    caption = f"Areas: means over {trial.pool.with_point:,} of {trial.showings:,} showings" if several else "Areas"
    return Table(caption, ["Area", "Looking time", "First look", "Fixations", *["Looked at by"] * several], rows, 1)


def _each_sitting(trial: Pooled, screen: _Screen, most_paths: int, poor: set[str]) -> Iterator[str]:
    def named(name: str) -> str:
        return name + " (poor)" * (name in poor)

    if len(trial.listed) < trial.showings:
        yield f"<p>These are the first {len(trial.listed):,} of {trial.showings:,}. The CSV has them all.</p>"
    rows = [[named(name), *cells] for name, looks in trial.listed for cells in _own_areas(looks)]
    if rows:
        yield table(Table("", ["Sitting", "Area", "Looking time", "First look", "Fixations"], rows, 2))
    yield '<div class="screens small">'
    for (name, looks), colour in zip(trial.listed[:most_paths], itertools.cycle(COLOURS)):
        yield screen.figure(named(name), screen.outlines(looks.layout.boxes) + screen.path(looks, colour))
    yield "</div>"


def _own_areas(looks: Looks) -> Iterator[Sequence[str]]:
    for found in area_figures(looks):
        first = spelt(found.get("first_look_s"), "{:.2f} s", "never" if looks.point_s else UNKNOWN)
        yield found["area"], spelt(found.get("look_percent"), "{:.1f}%"), first, spelt(found.get("fixation_count"))

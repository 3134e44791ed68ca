"""A whole training run: the detector, the face and the head; and beside them the eyes and the SVR."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from pupiledge.engine import choose_kernels
from pupiledge.errors import PupiledgeError
from pupiledge.model.parts import Cascade, Detector, Model, PatchExpert
from pupiledge.model.terms import DataSource
from pupiledge.system.files import replacing
from pupiledge.vision.faces import FaceStart
from pupiledge_export.datasets import LabelledFace
from pupiledge_export.recipe import Recipe, recipe_from
from pupiledge_export.rendering.folder import Renders
from pupiledge_export.rendering.photos import sha256
from pupiledge_export.synthesis.scenery import invented_rooms, varied_scenery
from pupiledge_export.training.boosting import train_detector
from pupiledge_export.training.cascade_steps import TrainedCascade, trained_cascade
from pupiledge_export.training.descent import Task
from pupiledge_export.training.examples import Examples
from pupiledge_export.training.eye_examples import eye_examples
from pupiledge_export.training.face_examples import face_examples, harden_false_alarms, put_false_alarms
from pupiledge_export.training.portraits import Portrait, training_portraits_of, with_small_sets_repeated
from pupiledge_export.training.reading import readable_greys
from pupiledge_export.training.rendered import RenderedPortraits
from pupiledge_export.training.steps import Arrays, Steps, digest
from pupiledge_export.training.svr import FloatExpert, train_expert
from pupiledge_export.training.svr_samples import eye_areas
from pupiledge_export.training.tasks import eye_task, face_task, head_task
from pupiledge_export.training.truing import corrected, corrections

MANIFEST = "run.json"
SET_ASIDE = "set-aside.csv"  # the validation faces of a run that labels its own photographs
# Few photographs look up or down, so for the head cascade most are warped to. A warp is too crude to teach much yaw.
NODDING_SHARE, NOD = 0.8, 0.2 + 0.5j


@dataclass(frozen=True)
class TrainingData:
    faces: Sequence[LabelledFace]
    face_free: Sequence[Path]
    renders: Renders | None = None
    render_count: int = 0  # the folder may hold more
    invented_rooms: int = 0  # so many are made out of the face-free pictures, and take their place
    sources: Sequence[DataSource] = ()

    def names(self) -> list[str]:
        counts = Counter(face.dataset for face in self.faces)
        return [
            *(f"{name}: {counts[name]} faces" for name in sorted(counts)),
            f"{len(self.face_free)} face-free pictures",
            *([f"{self.render_count} rendered heads"] if self.renders else []),
        ]

    def key(self) -> str:
        """Changes with any label or picture, but not with a name. It also seeds the training."""
        labels = [[np.asarray(points).tolist() for points in (f.pupils, f.corners, f.landmarks)] for f in self.faces]
        paths = [*(face.path for face in self.faces), *self.face_free]
        return digest(
            labels,
            [sha256(path) for path in paths],
            self.renders and [self.renders.manifest, self.render_count],
            self.invented_rooms,
        )


class Run:
    """Each part is read from the folder if it is there and trained if not. A run with no data only reads."""

    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        data_key: str,
        data_names: list[str],
        data: TrainingData | None,
        sources: Sequence[DataSource] = (),
    ) -> None:
        self.folder, self.recipe, self.data, self._sources = folder, recipe, data, tuple(sources)
        self._data_names, self._steps = data_names, Steps(folder, may_train=data is not None)
        self._key = digest(data_key, recipe.seed, recipe.synthesis)
        # What changes only the eyes must not train the other parts again.
        unchanged_eyes = replace(
            recipe.synthesis, slid_iris=0.0, painted_gaze=0.0, lowered_lid=0.0, shut_lid=0.0, screen=0.0
        )
        self._face_key = digest(data_key, recipe.seed, unchanged_eyes)

    @classmethod
    def begin(cls, folder: Path, recipe: Recipe, data: TrainingData, source: Path | None = None) -> "Run":
        """`source` is where the data lies; export looks there for the validation faces."""
        key, names = data.key(), data.names()
        manifest = {"recipe": asdict(recipe), "data_key": key, "data_names": names, "source": source and str(source)}
        sources = [asdict(entry) for entry in data.sources]
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / MANIFEST) as scratch:
            scratch.write_text(json.dumps({**manifest, "sources": sources}, indent=1))
        return cls(folder, recipe, key, names, data, data.sources)

    @classmethod
    def finished(cls, folder: Path) -> tuple["Run", Path | None]:
        """The run in a folder, and where its data lay."""
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            recipe, sources = recipe_from(manifest["recipe"]), [DataSource(**s) for s in manifest.get("sources", ())]
            run = cls(folder, recipe, manifest["data_key"], manifest["data_names"], None, sources)
            return run, manifest["source"] and Path(manifest["source"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise PupiledgeError(f"{folder}: not a folder that train has written ({error})") from error

    def model(self) -> Model:
        model = Model(
            detector=self.detector,
            face=self.face[0],
            eye=self.eye[0],
            thresholds=self.recipe.thresholds,
            recipe=asdict(self.recipe),
            training_data=tuple(self._data_names),
            svr=self.svr,
            head=self.head and self.head[0],
            sources=self._sources,
        )
        if (gaze := self.recipe.gaze) is None:
            return model

        def work(_: np.random.Generator) -> Arrays:
            assert self.data and self.data.renders
            return corrections(model, self.data.renders, self.data.render_count, gaze.geometry)

        return corrected(model, self._steps.done("truing", digest(self._key, self.recipe), work))

    @cached_property
    def detector(self) -> Detector:
        def work(rng: np.random.Generator) -> Arrays:
            return vars(train_detector(choose_kernels(), self._face_examples, self._scenery, self.recipe.detector, rng))

        return Detector(**self._steps.done("detector", self._detector_key, work))

    @cached_property
    def face(self) -> TrainedCascade:
        recipe, detector = self.recipe, self.detector
        kernels, threshold = choose_kernels(), recipe.thresholds.still_hit
        scan = kernels.scanner(detector)

        @cache
        def prepare() -> tuple[Task, Cascade]:
            put_false_alarms(self._face_examples, scan, threshold, self._scenery, self._rng("false alarms"))
            return face_task(kernels, self._face_examples, scan, recipe)

        def before_judging(cascade: Cascade) -> None:
            fit, start = kernels.fitter(cascade), FaceStart(cascade)
            harden_false_alarms(
                prepare()[0].examples,
                scan,
                threshold,
                self._scenery,
                lambda frame, line: fit(frame, start(line))[0].presence,
                self._rng("hard false alarms"),
            )

        key = digest(self._detector_key, recipe.face_points, threshold)
        trained = trained_cascade(self._steps, "face", recipe.face, key, prepare, before_judging)
        vars(self).pop("_face_examples", None)  # frees their memory
        return trained

    @cached_property
    def eye(self) -> TrainedCascade:
        recipe = self.recipe

        @cache
        def prepare() -> tuple[Task, Cascade]:
            examples = eye_examples(
                self.portraits,
                self._scenery,
                recipe.synthesis,
                recipe.joint_eyes,
                recipe.eye.pictures,
                self._rng("eyes"),
                self._rendered,
                recipe.eye.rendered,
            )
            return eye_task(choose_kernels(), examples.with_pupils_lowered(self._pupil_drop), recipe)

        return trained_cascade(self._steps, "eye", recipe.eye, self._eye_key, prepare)

    @cached_property
    def head(self) -> TrainedCascade | None:
        recipe = self.recipe
        if (head := recipe.head) is None:
            return None

        @cache
        def prepare() -> tuple[Task, Cascade]:
            assert self._rendered
            posed = [p for p in map(self._rendered.posed, self.portraits) if np.isfinite(p.head)] or self.portraits
            sources = posed, self._scenery, replace(recipe.synthesis, head_turn=NODDING_SHARE), recipe.face_points
            examples = face_examples(*sources, head.pictures, self._rng("heads"), self._rendered, head.rendered, NOD)
            return head_task(choose_kernels(), examples, recipe)

        return trained_cascade(self._steps, "head", head, digest(self._face_key, recipe.face_points), prepare)

    @cached_property
    def svr(self) -> PatchExpert | None:
        if (recipe := self.recipe.svr) is None:
            return None

        def work(rng: np.random.Generator) -> Arrays:
            return train_expert(eye_areas(self.portraits, recipe, rng), recipe, rng)._asdict()

        return FloatExpert(**self._steps.done("svr", digest(self._face_key, recipe), work)).quantised(recipe)

    @property
    def _detector_key(self) -> str:
        return digest(self._face_key, self.recipe.detector, self.recipe.face.pictures, self.recipe.face.rendered)

    @property
    def _eye_key(self) -> str:
        gaze = self.recipe.gaze and replace(self.recipe.gaze, geometry=0.0)
        return digest(self._key, self.recipe.joint_eyes, self._pupil_drop, gaze)

    @property
    def _pupil_drop(self) -> float:
        return self.recipe.labelling.pupil_drop if self.recipe.labelling else 0.0

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(int(digest(self._key, purpose), 16))

    @cached_property
    def portraits(self) -> list[Portrait]:
        assert self.data
        portraits = training_portraits_of(self.data.faces)
        if self.recipe.labelling:
            portraits = with_small_sets_repeated(portraits)
        return [portraits[index] for index in self._rng("order").permutation(len(portraits))]

    @cached_property
    def _rendered(self) -> RenderedPortraits | None:
        assert self.data
        renders = self.data.renders
        return RenderedPortraits(renders, self.data.render_count, self.portraits) if renders else None

    @cached_property
    def _scenery(self) -> list[np.ndarray]:
        assert self.data
        rooms, faces = readable_greys(self.data.face_free), [portrait.picture for portrait in self.portraits]
        if self.data.invented_rooms:
            rooms = invented_rooms(list(rooms), faces, self.data.invented_rooms, self._rng("rooms"))
        return varied_scenery(rooms, faces)

    @cached_property
    def _face_examples(self) -> Examples:
        recipe = self.recipe
        return face_examples(
            self.portraits,
            self._scenery,
            recipe.synthesis,
            recipe.face_points,
            recipe.face.pictures,
            self._rng("faces"),
            self._rendered,
            recipe.face.rendered,
        )

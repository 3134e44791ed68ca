"""Labelled faces, from public data sets in their publishers' layouts and from the user's own label files."""

from pupiledge_export.datasets.face import LabelledFace
from pupiledge_export.datasets.files import LabelError
from pupiledge_export.datasets.layouts import read_faces, read_training_data
from pupiledge_export.datasets.split import split_by_subject

__all__ = ["LabelError", "LabelledFace", "read_faces", "read_training_data", "split_by_subject"]

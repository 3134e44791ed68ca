"""Records in a file, or in a series of files."""

from pupiledge.sinks.recording.destination import CsvRecording, JsonRecording

__all__ = ["CsvRecording", "JsonRecording"]

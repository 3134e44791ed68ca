"""Calibrating afterwards, from the samples of a video and a log of where the dot was."""

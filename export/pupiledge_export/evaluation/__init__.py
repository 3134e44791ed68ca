"""Scoring anything that has `locate(grey)` on labelled pictures, and showing the results."""

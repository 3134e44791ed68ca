"""Adapting a bundle's eye cascade to a few labelled frames from another camera."""

"""Simulated users of the pointer and the keys."""

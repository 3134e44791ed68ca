"""Outputs that listen: clients connect to them, get records, and may send commands."""

"""Making a named tuple on the frame loop's path."""

# make(Kind, values) takes every field in order, and half the time of Kind(*values), whose __new__ is written in Python.
make = tuple.__new__

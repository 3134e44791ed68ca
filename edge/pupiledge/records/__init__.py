"""What the tracker reports, and its forms as bytes, as docs/reference/wire-formats.md defines them.

`fields.py` is the one table of fields, and each format is a module derived from it. A format's `encode` gives one
whole record. Its `decode` takes one whole record and raises ValueError for anything else.
"""

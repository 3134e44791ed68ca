"""Records as bytes, one module per format, as docs/wire-formats.md defines them. Nothing here does I/O.

Each `encode` gives one whole record. Each `decode` takes one whole record and raises ValueError for anything else.
"""

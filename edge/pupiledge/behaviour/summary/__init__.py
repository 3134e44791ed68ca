"""Adding up recordings in bounded memory.

`ordering` finds runs, `measuring` and `adding` sum a sitting, `looking` its trials, and `study` all the sittings.
`figures` divides.
"""

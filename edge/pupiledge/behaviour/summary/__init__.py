"""Adding up recordings in bounded memory: `ordering` finds runs, `measuring` and `adding` sum, `figures` divides."""

"""Recordings as eye-tracking data in BIDS 1.11, the layout in which studies of brain and behaviour are shared."""

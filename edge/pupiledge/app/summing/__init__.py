"""The work of `summary` and `bids`: finding the sittings with their trials and areas, and going through each."""

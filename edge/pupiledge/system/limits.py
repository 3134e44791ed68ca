"""Limits that the readers of pictures and the tracker share."""

MAX_SIDE = 8192  # pixels; the kernels' fixed-point formats are sized for it

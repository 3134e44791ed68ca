"""Training: from labelled faces to a Model, on the features that the device itself computes."""

"""From samples to what they mean: events and calibration. Nothing here sees a pixel."""

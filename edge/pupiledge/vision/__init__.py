"""From a picture to a sample. Nothing here does I/O."""

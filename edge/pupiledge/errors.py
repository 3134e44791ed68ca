"""The errors that reach users as one line, with no traceback."""


class PupiledgeError(Exception):
    """A job failed for a cause that the message names. Exit status 1."""


class UsageError(PupiledgeError, ValueError):
    """An option or the configuration is wrong. Exit status 2."""


class BundleError(PupiledgeError, ValueError):
    """A model bundle cannot be used."""


class FrameError(PupiledgeError, ValueError):
    """An array is not a picture that the tracker accepts."""

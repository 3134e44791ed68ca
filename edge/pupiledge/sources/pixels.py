"""Grey pixels from what OpenCV hands over, with no colour made on the way. Load it first, with `require_opencv`."""

import numpy as np

from pupiledge.system.limits import MAX_SIDE


def grey_of_jpeg(jpeg: np.ndarray) -> np.ndarray | None:
    """None if it is damaged or too large."""
    import cv2

    try:
        grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        return None
    return grey if grey is not None and max(grey.shape) <= MAX_SIDE else None


def scaled(grey: np.ndarray, width: int, height: int) -> np.ndarray:
    import cv2

    return grey if grey.shape == (height, width) else cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)

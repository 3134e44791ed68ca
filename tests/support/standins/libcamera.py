"""The part of libcamera's Python binding that a picamera2 user touches."""


class ColorSpace:
    def __init__(self, name, y_range):
        self.name, self.y_range = name, y_range

    @staticmethod
    def Sycc():
        return ColorSpace("sYCC", (0, 255))

    @staticmethod
    def Smpte170m():
        return ColorSpace("SMPTE170M", (16, 235))


class StreamRole:
    Raw = "Raw"

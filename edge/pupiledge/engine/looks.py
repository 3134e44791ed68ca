"""`weigh` for a calibration, which has no back end. Both forms give the same bits, so it takes the faster."""

try:
    from pupiledge.engine.native import weigh
except ImportError:
    from pupiledge.engine.kernels.following import weigh

__all__ = ["weigh"]

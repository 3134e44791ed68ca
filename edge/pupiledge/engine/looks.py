"""`weigh_look` for a calibration, which has no back end. Both forms give the same bits, so it takes the faster."""

try:
    from pupiledge.engine.native import weigh_look
except ImportError:
    from pupiledge.engine.kernels.following import weigh_look

__all__ = ["weigh_look"]

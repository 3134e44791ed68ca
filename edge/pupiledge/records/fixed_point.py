def scaled(value: float, scale: int, lowest: int, highest: int) -> int:
    """`value` in units of 1 / `scale`, held within what its field can carry."""
    return max(lowest, min(highest, round(value * scale)))

"""What the tests share: scenes, stand-ins, independent decoders and ways to run the command."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

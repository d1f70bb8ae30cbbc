"""Brain, the one facade, with its planning half and the doctor."""

from second_brain.brain.facade import Brain

__all__ = ["Brain"]

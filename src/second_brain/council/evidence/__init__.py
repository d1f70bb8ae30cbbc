"""What the notes have for a council: search widely, weigh each block, and send the best of them once."""

from second_brain.council.evidence.desk import Evidence

__all__ = ["Evidence"]

"""What a step can do, and the limits within which it does it."""

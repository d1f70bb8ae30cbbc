"""Question sets, the figures that score them, and recalibration."""

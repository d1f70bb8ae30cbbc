"""From signals to one probability."""

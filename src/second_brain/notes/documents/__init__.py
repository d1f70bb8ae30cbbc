"""Readers of the formats that need a heavy library. Each takes bytes and gives an Outline."""

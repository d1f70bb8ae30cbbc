"""Keeps the index equal to the folders: scan, sync, watch, embed."""

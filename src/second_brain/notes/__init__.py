"""Turns a file into its passages. It reads files and never writes one."""

"""Runs in a shared database: who may drive one, and the workers that carry out steps and embed passages."""

"""Hands a question to a process that has the libraries and models loaded already. Whatever fails costs only speed."""

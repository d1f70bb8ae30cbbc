"""A plain question to a query: its words, what they are grounded in, the readings that follow, and their chances."""

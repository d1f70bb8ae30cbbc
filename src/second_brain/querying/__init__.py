"""The notes as tables: guarded SQL, and a question to a query."""

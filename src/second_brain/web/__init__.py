"""The local page: its assets, and the internal routes through which it calls Brain."""

"""The local page: its assets, and the routes through which it calls Brain."""

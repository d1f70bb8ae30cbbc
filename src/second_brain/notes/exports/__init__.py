"""Files that hold many messages, notes or conversations. They are read one entry at a time."""

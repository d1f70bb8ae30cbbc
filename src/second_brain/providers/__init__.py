"""Where passages come from: one protocol, and the MemoryService that holds its implementations."""

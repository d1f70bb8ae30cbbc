"""The council: personas, clarification and debate, as a state machine and the drivers that feed it."""

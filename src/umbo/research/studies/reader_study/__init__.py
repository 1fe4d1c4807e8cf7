"""A reader study: its design, its cases, each reader's turns and clock, and its table of answers."""

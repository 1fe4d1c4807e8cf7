"""A reader study: its design, and each reader's session."""

"""The statistics and the report of a reader study, from its table of answers."""

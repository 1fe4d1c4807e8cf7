"""The parts of the two recipes that read clips, `shaikh` and `lu`."""

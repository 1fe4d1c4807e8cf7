"""The parts of the `shaikh` recipe, which reads a clip as a sequence."""

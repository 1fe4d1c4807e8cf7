"""The parts of the `umbo` recipe, which makes the bundled model."""

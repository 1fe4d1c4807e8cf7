"""Read many ears, and write what was found."""

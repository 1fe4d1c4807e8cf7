"""Second opinions: cases and replies that travel between two installations in a sealed file."""

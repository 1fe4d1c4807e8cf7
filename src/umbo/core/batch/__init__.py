"""Read many ears, and write what was found."""

TIMEOUT_S = 120
"""How long a file may give no picture, unless the user says otherwise."""

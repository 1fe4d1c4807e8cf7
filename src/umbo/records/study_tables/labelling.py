"""The tables that only labelling uses."""

"""A screening day: its class list, the way down it, and the folder that a Wi-Fi camera saves to."""

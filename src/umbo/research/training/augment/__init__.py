"""Show the network each photo as other cameras would have taken it."""

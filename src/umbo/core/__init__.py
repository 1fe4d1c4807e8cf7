"""Read an ear. Start at `pipeline`, which takes a file or a camera to a reading."""

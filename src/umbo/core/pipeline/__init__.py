"""From a file or a camera to a reading: select frames, predict, decide, and word it. Start at `ear`."""

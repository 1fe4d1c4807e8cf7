"""From frames to a reading: gather good frames, weigh them as prediction, and reach a verdict."""

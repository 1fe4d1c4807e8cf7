"""What the otoscope sees: its field, the quality of its pixels, and the frames worth reading."""

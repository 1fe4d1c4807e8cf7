"""A drawn ear. Everything here is procedural: no pixel comes from a patient."""

from umbo.core.demo.anatomy import demo_frames, draw_ear, through_speculum
from umbo.io.media.clip_writer import write_clip

__all__ = ["demo_frames", "draw_ear", "through_speculum", "write_clip"]

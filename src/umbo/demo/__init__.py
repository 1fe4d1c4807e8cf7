"""A drawn ear. Everything here is procedural: no pixel comes from a patient."""

from umbo.demo.anatomy import draw_ear
from umbo.demo.camera import through_speculum
from umbo.demo.examination import demo_frames
from umbo.media.clip_writer import write_clip

__all__ = ["demo_frames", "draw_ear", "through_speculum", "write_clip"]

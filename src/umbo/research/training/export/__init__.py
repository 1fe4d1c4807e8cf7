"""Trained networks as the small, fast ONNX graphs that Umbo runs without torch."""

from umbo.core.model import runtime  # noqa: F401 - turns telemetry off before ONNX Runtime is imported
from umbo.research.training.export.exporter import Exporter

__all__ = ["Exporter"]

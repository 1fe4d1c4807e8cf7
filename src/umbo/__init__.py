"""Offline computer-aided otoscopy. Names are imported on first use, so `import umbo` is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from umbo.core.batch.run import analyze_many
    from umbo.core.pipeline.decision import Status
    from umbo.core.pipeline.ear import analyze
    from umbo.core.pipeline.reading import Reading
    from umbo.errors import UmboError

__version__ = "0.2.0"
__all__ = ["Reading", "Status", "UmboError", "analyze", "analyze_many"]

_HOMES = {
    "Reading": "umbo.core.pipeline.reading",
    "Status": "umbo.core.pipeline.decision",
    "UmboError": "umbo.errors",
    "analyze": "umbo.core.pipeline.ear",
    "analyze_many": "umbo.core.batch.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'umbo' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)

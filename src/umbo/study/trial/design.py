"""What is fixed when a reader study is created."""

import secrets
from enum import StrEnum

from pydantic import Field

from umbo.model.card import Value


class Round(StrEnum):
    UNAIDED = "unaided"
    AIDED = "aided"


class Design(Value):
    wait_days: float = Field(default=28, ge=0, le=730)
    """From a reader's last answer in their first round to the start of their second."""
    time_limit_s: int = Field(default=60, ge=2, le=3600)
    counterbalanced: bool = False
    """Whether half of each group has the aided round first."""
    shows_probabilities: bool = False
    shows_outline: bool = False
    seed: int = Field(default_factory=lambda: secrets.randbelow(10**9), ge=0, lt=10**15)
    """Of the draw."""

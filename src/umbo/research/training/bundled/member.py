"""The `umbo` recipe's settings, and the one or two networks that they ask for."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field
from torch import nn

from umbo.research.training.bundled import close_up, first_look
from umbo.research.training.bundled.network import Network
from umbo.research.training.networks.hardware import inference_type
from umbo.research.training.recipe import BaseSettings

BATCH_SIZE = 24
_CLOSE_UP_STEP_COST = 2.5  # against a step of the first look


class Settings(BaseSettings):
    shots: int = Field(default=4000, ge=100)
    """How many augmented shots to make. Each takes 150 kB of disk while the run lasts."""
    steps: int = Field(default=250, ge=1)
    learning_rate: float = Field(default=1e-4, gt=0)
    smoothing: float = Field(default=0.1, ge=0, lt=1)
    drop_path: float = Field(default=0.1, ge=0, lt=1)
    close_up_steps: int = Field(default=0, ge=0)
    """At 0 there is no second network, and the first takes the second look too."""
    close_up_learning_rate: float = Field(default=5e-5, gt=0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Member:
    name: str
    size: int
    frozen: Callable[[], nn.Module]
    """Makes the layers from pixels to what `network` takes."""
    network: Callable[[float], Network]
    """Makes the layers that learn, given their drop-path rate."""
    detects: bool
    """Whether it learns from whole views, mishaps and non-ears, or else from close-ups of the drum."""
    shots: int
    steps: int
    learning_rate: float
    cost: float
    """By which it shares a fit's time."""


def members_of(settings: Settings) -> list[Member]:
    first = Member(
        name="first look",
        size=first_look.SIZE,
        frozen=lambda: first_look.Trunk().to(inference_type()),
        network=first_look.Tail,
        detects=True,
        shots=settings.shots,
        steps=settings.steps,
        learning_rate=settings.learning_rate,
        cost=settings.steps,
    )
    second = Member(
        name="close-up",
        size=close_up.SIZE,
        frozen=nn.Identity,
        network=close_up.CloseUp,
        detects=False,
        shots=max(100, settings.shots // 2),
        steps=settings.close_up_steps,
        learning_rate=settings.close_up_learning_rate,
        cost=settings.close_up_steps * _CLOSE_UP_STEP_COST,
    )
    return [first, second] if second.steps else [first]

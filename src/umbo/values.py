"""The base of Umbo's plain data."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]


class Value(BaseModel):
    """An immutable value that is checked when it is built, and goes to and from JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

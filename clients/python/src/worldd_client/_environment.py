"""A room's time of day, sky, fog and sun."""

import math
from dataclasses import dataclass, replace

from . import _wire as wire

Color = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Environment:
    """A room's time of day, sky, fog and sun. Colours are those at noon, and `None` leaves one open."""

    time: float = 10.0
    """In hours, from 0 to under 24. The sun rises at 6."""
    day_seconds: float = 0.0
    """The length of a whole day, or 0 if time stands still."""
    sky: Color | None = None
    fog: Color | None = None
    fog_distance: float = 0.0
    """Where the fog is complete, in blocks, or 0 for the edge of the view."""
    sun: Color | None = None
    sun_bearing: float = 0.0
    """How far the sun's path is turned, as a yaw. At 0 it rises in the east."""


def read_environment(message: wire.Environment) -> Environment:
    return Environment(**{name: getattr(message, name) for name in Environment.__match_args__})


def advanced(environment: Environment, seconds: float) -> Environment:
    """The same, so many seconds later."""
    day = environment.day_seconds
    # Whole days go first, since dividing by a very short one would overflow.
    hours = 24 * (math.fmod(seconds, day) / day) if day > 0 else 0.0
    # For a sum just under 0, the first remainder rounds up to 24.
    return replace(environment, time=(environment.time + hours) % 24 % 24)

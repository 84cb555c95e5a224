"""The time of day, which the client advances by its own clock."""

import pytest

from worldd_client import Environment
from worldd_client._environment import advanced


async def test_an_operator_sets_the_hour_for_all(operator, guest):
    assert guest.environment == Environment(time=10, day_seconds=0)
    await operator.say("/time 18.5")
    await guest.wait_for(lambda: guest.environment == Environment(time=18.5))


@pytest.mark.parametrize(
    ("hour", "day_seconds", "seconds", "expected"),
    [(23, 240, 20, 1), (6, 240, 2400, 6), (6, 0, 99, 6), (6, 5e-324, 99, 6), (-1e-20, 0, 0, 0)],
)
def test_the_hour_stays_within_a_day(hour, day_seconds, seconds, expected):
    assert advanced(Environment(hour, day_seconds), seconds).time == pytest.approx(expected)

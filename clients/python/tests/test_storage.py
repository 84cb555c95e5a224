"""Stored values over HTTP, against a real daemon."""

import asyncio
import math

import numpy as np
import pytest

from worldd_client import Entry, HttpError, Identity


@pytest.fixture
def storage(api):
    """That of a player of the test's own."""
    return api.storage(Identity().player)


async def failure(call) -> tuple[int, str]:
    with pytest.raises(HttpError) as caught:
        await call
    return caught.value.status, caught.value.code


@pytest.mark.parametrize("value", [None, False, 0, -1.5, "é", [], {"a": None, "b": [1, {"c": "d"}]}])
async def test_any_value_is_kept_until_it_is_deleted(storage, value):
    version = await storage.set("key", value)
    assert await storage.get("key") == Entry("key", value, version)
    await storage.delete("key")
    assert await storage.get("key") is None


async def test_the_game_and_each_player_have_their_own_keys(api, storage, world):
    await api.storage().set(world, "game")
    await storage.set(world, np.arange(2))
    assert (await api.storage().get(world)).value == "game"
    assert (await storage.get(world)).value == [0, 1]
    assert await api.storage(Identity().player).get(world) is None


async def test_a_write_with_a_version_applies_only_to_that_version(storage):
    first = await storage.set("coins", 1, version=0)
    second = await storage.set("coins", 2, version=first)
    assert await failure(storage.set("coins", 3, version=0)) == (412, "version_conflict")
    assert await failure(storage.set("coins", 3, version=first)) == (412, "version_conflict")
    assert await failure(storage.delete("coins", version=first)) == (412, "version_conflict")
    assert await storage.get("coins") == Entry("coins", 2, second)
    await storage.delete("coins", version=second)
    assert await storage.get("coins") is None


async def test_one_of_many_racing_writes_wins(storage):
    version = await storage.set("prize", None)
    writes = (storage.set("prize", number, version=version) for number in range(20))
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    entry = await storage.get("prize")
    assert outcomes.pop(entry.value) == entry.version
    assert {error.code for error in outcomes} == {"version_conflict"}


async def test_keys_that_look_like_paths_stay_as_they_are(storage):
    keys = sorted([".", "..", "/", "/a", "a", "a/", "a//b", "a/../b", "a:b-c_d", "k" * 128])
    for key in keys:
        await storage.set(key, key)
    assert [(it.key, it.value) async for it in storage.entries()] == [(key, key) for key in keys]


async def test_a_listing_goes_through_all_pages_of_its_prefix(storage):
    keys = [f"score/{number:03}" for number in range(205)]
    versions = await asyncio.gather(*(storage.set(key, 7) for key in [*keys, "rank", "time"]))
    expected = [Entry(key, 7, version) for key, version in zip(keys, versions, strict=False)]
    assert [entry async for entry in storage.entries("score/")] == expected
    assert [entry async for entry in storage.entries("none")] == []


async def test_bad_keys_and_values_are_refused(storage):
    for key in ("", "a b", "é", "k" * 129):
        with pytest.raises(ValueError, match="is not a key"):
            await storage.get(key)
    with pytest.raises(ValueError, match="not JSON compliant"):
        await storage.set("key", math.nan)
    assert await failure(storage.set("key", "x" * 20_000)) == (413, "too_large")

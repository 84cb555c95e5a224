"""Waits until a cell near the spawn holds a block, and prints it: python watch.py DATA_DIR X,Y,Z KEY"""

import asyncio
import sys

from worldd_client import Client


async def watch(data_dir: str, place: str, key: str) -> None:
    cell = [int(axis) for axis in place.split(",")]
    async with Client(data_dir, name="watcher", view_radius=2, definitions=False) as bot:
        print("joined", flush=True)
        await bot.wait_for(lambda: bot.world.block(cell) == key)
        print(place, "holds", bot.world.block(cell))


if len(sys.argv) != 4:
    sys.exit(__doc__)
asyncio.run(watch(*sys.argv[1:]))

"""Builds a tower as a guest: python tower.py DATA_DIR"""

import asyncio
import sys

from worldd_client import Client


async def main() -> None:
    async with Client(sys.argv[1], name="mason", view_radius=2) as bot:
        await bot.wait_for_view()
        x, y, z = bot.position
        ring = [(x + 3 + dx, z + dz) for dx in (-1, 0, 1) for dz in (-1, 0, 1) if dx or dz]
        for up in range(6):
            await bot.set_blocks({(a, y + up, b): "bricks" for a, b in ring})
        await bot.place((x + 2, y + 5, z), "up", "lamp")
        print("The top is a", bot.world.block((x + 2, y + 6, z)))


asyncio.run(main())

"""Makes a player's steps. It does not predict: it steers by the state that the server sends back."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator
from dataclasses import replace

from ._connection import Connection
from ._errors import Closed, Error, Refused, Stuck
from ._session import Epoch
from ._space import Vec3, add, upright
from ._walker import STEPS_PER_SECOND, Body, WalkCommand

# How near `walk_to` gets, in blocks.
ARRIVED = 0.25

# Steps go three to a frame, as the server expects, and at most half a second's worth wait there.
_BATCH = 3
_MAX_UNEXECUTED = 30
_MAX_LATE_SECONDS = 8 / STEPS_PER_SECOND

# After so many executed steps that bring the goal no nearer, a walker jumps, and then gives up.
_BLOCKED_STEPS = 8
_MAX_VAIN_STEPS = 3 * STEPS_PER_SECOND

# The friction at which a block leaves a walker's drag as it is, and the least share that any leaves.
_USUAL_FRICTION, _LEAST_GRIP = 0.6, 1 / 24


class Pilot:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._session = connection.session
        self._turns = asyncio.Lock()
        self._settler: asyncio.Task[None] | None = None
        self._due = 0.0
        # That of the walk under way, which must not go on in another room.
        self._stay = 0

    async def walk(self, command: WalkCommand, seconds: float) -> None:
        async with self._control():
            left = seconds * STEPS_PER_SECOND
            while left >= 0.5:
                epoch, count = await self._next_batch(), round(min(left + 1e-9, _BATCH))
                if self._session.rules.trusted_moves:
                    raise Error("this server trusts moves and runs no commands, so use walk_to or teleport")
                self._step(epoch, [command] * count)
                left -= count

    async def walk_to(self, goal: Vec3, sprint: bool, fly: bool) -> None:
        async with self._control():
            while True:
                await self._connection.until(lambda: self._session.epoch and self._session.world.player)
                epoch = await self._connection.playing(self._stay)
                if not self._session.rules.trusted_moves:
                    return await self._steer(goal, sprint, fly)
                # After a Welcome it starts again, from where the server has the player.
                with contextlib.suppress(Closed, Refused):
                    if await self._glide(epoch, goal, sprint):
                        return

    async def stop(self) -> None:
        if self._settler:
            self._settler.cancel()
            await asyncio.wait([self._settler])

    async def let_steps_end(self) -> None:
        """Those that still wait on the server would turn the player back after a teleport."""
        if not self._turns.locked():
            await self.stop()
            await self._connection.until(lambda: not (epoch := self._session.epoch) or not epoch.unexecuted)

    def is_at_rest(self) -> bool:
        epoch, body = self._session.epoch, self._session.body
        # The server does not count a body as at rest while `fly` is held.
        is_still = body.at_rest or (body.stance == "flying" and not any(body._own_velocity))
        return bool(epoch and epoch.executed >= epoch.walked and is_still)

    @contextlib.asynccontextmanager
    async def _control(self) -> AsyncIterator[None]:
        stay = self._session.stay
        async with self._turns:
            await self.stop()
            self._stay = stay
            try:
                yield
            finally:
                if not self._connection.failure and not self._session.rules.trusted_moves:
                    self._settler = asyncio.create_task(self._settle())

    async def _settle(self) -> None:
        """Lets go of the keys. Without any steps, a moving body would hang for half a second."""
        with contextlib.suppress(Error):
            while (epoch := await self._next_batch()) and not self.is_at_rest():
                self._step(epoch, [self._idle(epoch)] * _BATCH, is_idle=True)

    async def _next_batch(self) -> Epoch:
        """Waits until steps are due, and the server has room for them."""
        now = asyncio.get_running_loop().time()
        if self._due < now - _MAX_LATE_SECONDS:
            self._due = now
        await asyncio.sleep(self._due - now)
        while True:
            epoch = await self._connection.playing(self._stay)
            if self._has_room():
                return epoch
            await self._connection.until(self._has_room)

    def _has_room(self) -> bool:
        return not self._session.epoch or len(self._session.epoch.unexecuted) + _BATCH <= _MAX_UNEXECUTED

    def _step(self, epoch: Epoch, commands: list[WalkCommand], *, is_idle: bool = False) -> None:
        self._session.step(epoch, commands)
        self._connection.flush()
        self._due += len(commands) / STEPS_PER_SECOND
        if not is_idle:
            epoch.walked = epoch.executed + len(epoch.unexecuted)

    def _idle(self, epoch: Epoch) -> WalkCommand:
        """The command that keeps the player's facing, and their flight."""
        if epoch.executed < epoch.walked:
            last = epoch.unexecuted[-1]
            return WalkCommand(yaw=last.yaw, pitch=last.pitch, fly=last.fly, absolute=last.absolute)
        body = self._session.body
        yaw = body.transform.yaw if body._command_yaw is None else body._command_yaw
        return WalkCommand(yaw=yaw, pitch=body.transform.pitch, fly=body.stance == "flying")

    async def _steer(self, goal: Vec3, sprint: bool, fly: bool) -> None:
        course, nearest, nearest_step = None, math.inf, 0
        while True:
            epoch = await self._next_batch()
            idle = replace(self._idle(epoch), fly=fly)
            if epoch is not course:
                # Until this has run, the body is that of an earlier walk, and may not be flying yet.
                self._step(epoch, [idle])
                course, nearest, nearest_step = epoch, math.inf, epoch.walked
            body, (x, y, z) = self._session.body, add(goal, self._position(), -1)
            level, rise = math.hypot(x, z), abs(y) if body.stance == "flying" else 0.0
            is_there = max(level, rise) <= ARRIVED and _has_stopped(body)
            if is_there and epoch.executed >= epoch.walked:
                return
            if is_there:
                # A wall may keep it from the very point, so it lets go and sees where that leaves it.
                self._step(epoch, [idle] * _BATCH, is_idle=True)
                continue
            if epoch.executed >= nearest_step and level + rise < nearest - 0.05:
                nearest, nearest_step = level + rise, epoch.executed
            vain_steps = epoch.executed - nearest_step
            if vain_steps > _MAX_VAIN_STEPS:
                raise Stuck(f"the player got no nearer to {goal} than {self._position()}")

            is_blocked = vain_steps > _BLOCKED_STEPS and _has_stopped(body)
            jumps = level > ARRIVED and (is_blocked or body.stance == "swimming")
            commands: list[WalkCommand] = []
            for _ in range(_BATCH):
                way = add(goal, self._resting_place([*epoch.unexecuted, *commands]), -1)
                command = self._aim(way, idle, sprint)
                commands.append(replace(command, jump=True, crouch=False) if jumps else command)
            self._step(epoch, commands, is_idle=commands == [idle] * _BATCH)

    def _resting_place(self, commands: list[WalkCommand]) -> Vec3:
        """About where the body would stop after some more commands. Steering by this makes up for any delay.

        A walker's velocity tends to the wanted one at the rate of its drag. So in the end it slides as far as
        its velocity over the drag, and each command carries it as far as its wanted velocity would.
        """
        body = self._session.body
        rest = add(self._position(), body._own_velocity, 1 / self._drag(body))
        for it in commands:
            way = -math.sin(it.yaw) * it.forward, it.jump - it.crouch, -math.cos(it.yaw) * it.forward
            rest = add(rest, way, self._speed(it.sprint) / STEPS_PER_SECOND)
        return rest

    def _aim(self, way: Vec3, idle: WalkCommand, sprint: bool) -> WalkCommand:
        command, level, rise = idle, math.hypot(way[0], way[2]), way[1]
        sprint = sprint and level > 2
        stride = self._speed(sprint) / STEPS_PER_SECOND
        if level > ARRIVED / 3 and stride > 0:
            effort = min(1.0, level / stride / 4)
            command = replace(WalkCommand.toward(way), forward=effort, sprint=sprint, fly=idle.fly)
        if self._session.body.stance == "flying" and abs(rise) > ARRIVED / 2:
            command = replace(command, jump=rise > 0, crouch=rise < 0)
        return command

    async def _glide(self, epoch: Epoch, goal: Vec3, sprint: bool) -> bool:
        """A server that trusts moves has no physics for players, and so this goes through anything.

        Returns whether the epoch lasted.
        """
        teleport_id, facing = epoch.teleport_id, WalkCommand.toward(add(goal, self._position(), -1))
        speed = min(self._speed(sprint), self._session.rules.max_speed)
        stride = speed * _BATCH / STEPS_PER_SECOND
        while (left := math.dist(self._position(), goal)) > 0:
            if await self._next_batch() is not epoch:
                return False
            if epoch.teleport_id != teleport_id or not stride > 0:
                break
            here = self._position()
            to = goal if left <= stride else add(here, add(goal, here, -1), stride / left)
            self._session.move(epoch, upright(to, facing.yaw, 0.0))
            self._connection.flush()
            self._due += _BATCH / STEPS_PER_SECOND
            if self._position() == here:
                break
        await self._connection.ping(epoch)
        if math.dist(self._position(), goal) > ARRIVED:
            raise Stuck(f"the server keeps the player at {self._position()}, away from {goal}")
        return True

    def _position(self) -> Vec3:
        player = self._session.world.player
        return player.position if player else self._session.body.transform.position

    def _setting(self, name: str, usual: float) -> float:
        player = self._session.world.player
        value = player.traits.get("walker", {}).get(name) if player else None
        return value if isinstance(value, float) else usual

    def _speed(self, sprint: bool) -> float:
        match self._session.body.stance:
            case "flying":
                return self._setting("fly_speed", 10) * (2 if sprint else 1)
            case "swimming":
                return self._setting("swim_speed", 2.5)
        return self._setting("sprint_speed", 6.5) if sprint else self._setting("walk_speed", 5)

    def _drag(self, body: Body) -> float:
        drag = (
            self._setting("liquid_drag", 5) if body.stance == "swimming" else self._setting("ground_drag", 12)
        )
        definitions = self._session.world._definitions
        if body._underfoot is not None and body._underfoot < len(definitions):
            drag *= max(definitions[body._underfoot].friction / _USUAL_FRICTION, _LEAST_GRIP)
        return max(drag, 0.1)


def _has_stopped(body: Body) -> bool:
    x, y, z = body._own_velocity
    return math.hypot(x, y if body.stance in ("walking", "flying") else 0, z) < 0.3

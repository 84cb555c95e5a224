"""A small synthesiser: layers of tones and of filtered noise."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Self

# A level for each share of a layer's length, from 0 to 1.
Envelope = Callable[[float], float]
# Hertz: steady, or gliding through evenly spaced values.
Pitch = float | tuple[float, ...]
# Each partial's multiple of the pitch, and its level.
Timbre = Sequence[tuple[float, float]]

SINE: Timbre = [(1, 1)]
REED: Timbre = [(1, 1), (3, 0.3), (5, 0.12), (7, 0.05)]
BRASS: Timbre = [(1, 1), (2, 0.7), (3, 0.5), (4, 0.3), (5, 0.18), (6, 0.1), (7, 0.05)]
BUZZ: Timbre = [(n, 1 / n) for n in range(1, 17)]
BELL: Timbre = [(1, 1), (2, 0.35), (3, 0.12), (4.2, 0.06)]
METAL: Timbre = [(1, 1), (1.59, 0.7), (2.76, 0.5), (4.07, 0.3), (5.4, 0.15)]

ATTACK_SECONDS = 0.002
RELEASE_SECONDS = 0.012
# At the same peak, a held tone is far louder than a struck one.
MAX_RMS = 0.2


def struck(share: float) -> float:
    return math.exp(-3.5 * share) * (1 - share)


def swell(share: float) -> float:
    return math.sin(math.pi * share) ** 2


def held(share: float) -> float:
    return min(1, share / 0.08, (1 - share) / 0.35)


def note(name: str) -> float:
    """The pitch of a note such as `C5` or `Bb3`."""
    semitones = "C D EF G A B".index(name[0]) - name.count("b") + 12 * int(name[-1])
    return 440 * math.pow(2, (semitones - 57) / 12)


class Sound:
    """A layer that runs past the end is faded there, or in a loop goes on at the start.

    Noise hides the hiss of 8 bits, so a noisy sound can take half the room.
    """

    def __init__(self, seconds: float, rate: int, bits: int = 16, loops: bool = False, seed: int = 1) -> None:
        self.rate, self.bits, self.loops = rate, bits, loops
        self.samples = [0.0] * (round(seconds * rate / 2) * 2)
        self.random = Random(seed)

    def tone(
        self,
        at: float,
        seconds: float,
        pitch: Pitch,
        level: float = 1,
        timbre: Timbre = SINE,
        envelope: Envelope = struck,
        tremolo: float = 0,
    ) -> Self:
        """`tremolo` is in beats a second."""
        layer, phase = [], 0.0
        for index, hertz in enumerate(self._glide(pitch, seconds)):
            phase += math.tau * hertz / self.rate
            # Partials fade out before they would alias.
            room = [min(1, max(0, (0.48 - n * hertz / self.rate) * 20)) for n, _ in timbre]
            value = sum(math.sin(phase * n) * gain * r for (n, gain), r in zip(timbre, room, strict=True))
            layer.append(value * (0.6 + 0.4 * math.cos(math.tau * tremolo * index / self.rate)))
        return self._mix(at, layer, level, envelope)

    def noise(
        self,
        at: float,
        seconds: float,
        pitch: Pitch,
        level: float = 1,
        q: float = 1,
        envelope: Envelope = struck,
    ) -> Self:
        """A band of noise, which is narrower with a greater `q`."""
        layer, band, low, soft = [], 0.0, 0.0, 0.0
        for hertz in self._glide(pitch, seconds):
            # A state-variable filter with trapezoidal integrators, which is stable while it sweeps.
            g = math.tan(math.pi * min(0.45, hertz / self.rate))
            out = (band + g * (self.random.uniform(-1, 1) - low)) / (1 + g * (g + 1 / q))
            band, low = 2 * out - band, low + 2 * g * out
            # One more pole, an octave up, takes the hiss out of a rumble.
            soft += (out - soft) * min(1, 4 * g)
            layer.append(soft)
        return self._mix(at, layer, level / max(map(abs, layer)), envelope)

    def grains(
        self, at: float, seconds: float, count: int, pitch: float, level: float, fade: float = 0.8
    ) -> Self:
        """Scattered ticks, which lose the share `fade` of their level on the way."""
        for _ in range(count):
            share, uniform = self.random.random(), self.random.uniform
            gain = level * uniform(0.3, 1) * (1 - fade * share)
            self.noise(at + share * seconds, uniform(0.015, 0.04), pitch * uniform(0.6, 1.5), gain, q=2)
        return self

    def bed(self, pitch: Pitch, level: float, q: float = 1) -> Self:
        """Noise all through a loop. Its ends overlap, and fade so that their power stays the same."""
        seconds = len(self.samples) / self.rate * 1.25
        return self.noise(
            0, seconds, pitch, level, q, lambda share: math.sqrt(min(1, share * 5, 5 - share * 5))
        )

    def tune(
        self, at: float, step: float, notes: str, seconds: float, timbre: Timbre, envelope: Envelope = struck
    ) -> Self:
        """Starts a note every `step` seconds."""
        # The notes of a chord share their level, so that it does not drown the melody.
        level = 0.5 if step > 0.02 else 0.9 / len(notes.split())
        for index, name in enumerate(notes.split()):
            self.tone(at + index * step, seconds, note(name), level, timbre, envelope)
        return self

    def echo(self, seconds: float, level: float) -> Self:
        delay = round(seconds * self.rate)
        if self.loops:
            dry = self.samples
            self.samples = [
                sum(dry[(at - n * delay) % len(dry)] * level**n for n in range(5)) for at in range(len(dry))
            ]
        else:
            for at in range(delay, len(self.samples)):
                self.samples[at] += self.samples[at - delay] * level
        return self

    def finish(self, peak: float = 0.85) -> Self:
        samples = self.samples
        if self.loops:
            # A player that resamples pads the ends with silence, so the seam goes where it is quietest.
            seam = min(range(len(samples)), key=lambda at: sum(abs(samples[at - n]) for n in range(6))) - 2
            samples = samples[seam:] + samples[:seam]
        else:
            tail = min(len(samples) / 5, 0.15 * self.rate)
            samples = [value * min(1, (len(samples) - 1 - at) / tail) for at, value in enumerate(samples)]
        rms = math.sqrt(sum(value * value for value in samples) / len(samples))
        gain = min(peak / max(map(abs, samples)), MAX_RMS / rms)
        self.samples = [value * gain for value in samples]
        return self

    def _glide(self, pitch: Pitch, seconds: float) -> list[float]:
        count = round(seconds * self.rate)
        if not isinstance(pitch, tuple):
            return [pitch] * count
        places = (divmod(index / count * (len(pitch) - 1), 1) for index in range(count))
        return [pitch[int(n)] * math.pow(pitch[int(n) + 1] / pitch[int(n)], share) for n, share in places]

    def _mix(self, at: float, layer: list[float], level: float, envelope: Envelope) -> Self:
        start, count = round(at * self.rate), len(layer)
        for index, value in enumerate(layer if self.loops else layer[: max(0, len(self.samples) - start)]):
            # No layer starts or stops with a click.
            edge = min(1, index / self.rate / ATTACK_SECONDS, (count - index) / self.rate / RELEASE_SECONDS)
            self.samples[(start + index) % len(self.samples)] += (
                value * level * edge * envelope(index / count)
            )
        return self

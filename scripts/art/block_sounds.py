"""Steps on each material, and the sound of digging it."""

from collections.abc import Callable

from .synth import METAL, Sound, swell

RATE = 16000


def block_sounds(*materials: str) -> dict[str, Sound]:
    sounds = {}
    for name in materials:
        strike = STRIKES[name]
        for variant, pitch in [(1, 1.0), (2, 0.88)]:
            step = Sound(0.12, RATE, bits=8, seed=variant)
            strike(step, 0.12, pitch)
            # Steps never stop, so they stay below everything else.
            sounds[f"{name}.step.{variant}"] = step.finish(0.5)
        dig = Sound(0.22, RATE, bits=8, seed=3)
        strike(dig, 0.22, 0.8)
        sounds[f"{name}.dig"] = dig.grains(0.02, 0.16, 12, CRUMBS[name], 0.5).finish()
    return sounds


def _grass(sound: Sound, seconds: float, pitch: float) -> None:
    sound.noise(0, seconds, 2200 * pitch, 0.35, envelope=swell).grains(0, seconds * 0.7, 9, 3000 * pitch, 0.4)
    sound.noise(0, seconds * 0.7, 190 * pitch, 0.8)


def _soil(sound: Sound, seconds: float, pitch: float) -> None:
    sound.noise(0, seconds, (420 * pitch, 200), 1).tone(0, 0.07, (130 * pitch, 70), 0.5)
    sound.grains(0.01, seconds * 0.6, 5, 1100 * pitch, 0.25)


def _sand(sound: Sound, seconds: float, pitch: float) -> None:
    sound.noise(0, seconds, (1700 * pitch, 900), 0.6, 0.8, swell).noise(0, seconds, 260 * pitch, 0.6)


def _stone(sound: Sound, seconds: float, pitch: float) -> None:
    sound.noise(0, seconds * 0.45, 1500 * pitch, 1, 2).tone(0, 0.06, (240 * pitch, 140), 0.5)
    sound.noise(0.025, seconds * 0.6, 2400 * pitch, 0.25)


def _wood(sound: Sound, seconds: float, pitch: float) -> None:
    sound.tone(0, seconds, 200 * pitch, 0.6, [(1, 1), (2.3, 0.55), (3.9, 0.2)]).noise(
        0, 0.05, 900 * pitch, 0.7, 2
    )


def _metal(sound: Sound, seconds: float, pitch: float) -> None:
    sound.tone(0, seconds, 430 * pitch, 0.3, METAL).tone(0, 0.06, (170 * pitch, 110), 0.6)
    sound.noise(0, 0.04, 2600 * pitch, 0.5)


STRIKES: dict[str, Callable[[Sound, float, float], None]] = {
    "grass": _grass,
    "soil": _soil,
    "sand": _sand,
    "stone": _stone,
    "wood": _wood,
    "metal": _metal,
}
CRUMBS = {"grass": 2400, "soil": 700, "sand": 1500, "stone": 1300, "wood": 800, "metal": 2000}

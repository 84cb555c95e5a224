"""The sounds of fights, of things and of places. Those with no treble have a lower rate, to save room."""

from ..synth import BELL, BRASS, BUZZ, METAL, REED, SINE, Sound, held, swell

LOW, HIGH = 8000, 11025


def sounds() -> dict[str, Sound]:
    hit = Sound(0.16, HIGH).tone(0, 0.14, (190, 65)).noise(0, 0.1, (2200, 600), 0.9)
    hurt = Sound(0.22, LOW).tone(0, 0.22, (270, 230, 130), 0.6, BRASS).tone(0, 0.1, (140, 60))
    down = Sound(0.7, LOW).tone(0, 0.55, (260, 190, 70), 0.4, BRASS, held, tremolo=11)
    growl = Sound(0.7, LOW, bits=8).tone(0, 0.7, (70, 98, 84, 58), 0.6, BUZZ, held, tremolo=27)
    bolt = Sound(0.32, HIGH).tone(0, 0.32, (600, 1500, 900, 500), 0.7, BELL, tremolo=42)
    nova = Sound(0.8, HIGH).noise(0, 0.16, (400, 2400), 0.4, 3, swell).tone(0.11, 0.6, (170, 55, 40), 1.2)
    mend = Sound(0.75, HIGH).tune(0, 0.08, "C5 E5 G5 B5 D6", 0.42, BELL)
    win = Sound(1.5, HIGH).tune(0, 0.13, "D4 G4 B4 D5 B4", 0.15, BRASS, held)
    lose = Sound(1.5, LOW).tune(0, 0.24, "A4 F4 E4", 0.28, REED, held)
    sounds = {
        "swing": Sound(0.2, HIGH).noise(0, 0.2, (500, 2000, 600), 1, 2.5, swell),
        "hit": hit.tone(0, 0.12, 820, 0.12, METAL),
        "hurt": hurt.noise(0, 0.07, 800, 0.6),
        "down": down.tone(0.42, 0.26, (100, 42)).noise(0.42, 0.2, 260, 0.7),
        "growl": growl.noise(0, 0.7, (380, 620, 300), 0.6, 3, held).tone(
            0, 0.65, (76, 104, 61), 0.25, BUZZ, swell
        ),
        "bolt": bolt.noise(0, 0.26, (3000, 1000), 0.4, 3),
        "nova": nova.noise(0.11, 0.68, (2600, 500, 200), 0.9).tune(0.11, 0.03, "D5 A5 D6 E6", 0.58, SINE),
        "dash": Sound(0.28, HIGH, bits=8)
        .noise(0, 0.28, (300, 1300, 3000), 1, 1.6, swell)
        .tone(0, 0.14, (110, 260), 0.35),
        "mend": mend.tone(0, 0.75, 261.6, 0.2, SINE, swell),
        "drink": _drink(),
        "pickup": Sound(0.26, HIGH).tone(0, 0.09, 988, 0.8, BELL).tone(0.06, 0.2, 1319, 1, BELL),
        "chest": _chest(),
        "gate": _gate(),
        "horn": _horn(),
        "win": win.tune(0.65, 0.01, "G3 D4 B4 G5", 0.75, BRASS, held).echo(0.12, 0.2),
        "lose": lose.tune(0.72, 0.01, "D3 A3 D4 F4", 0.72, REED, held).tone(0.72, 0.5, (90, 45)),
        "fire": _fire(),
        "night": _night(),
        "crypt": _crypt(),
    }
    return {name: sound.finish() for name, sound in sounds.items()}


def _drink() -> Sound:
    it = Sound(0.48, LOW)
    for gulp, pitch in enumerate([210, 250, 310]):
        it.tone(gulp * 0.15, 0.11, (pitch, pitch * 0.85, pitch * 2.2), 1, SINE, swell)
        it.tone(gulp * 0.15 + 0.08, 0.06, (pitch * 3, pitch * 4.5), 0.25)
    return it


def _chest() -> Sound:
    it = Sound(0.7, HIGH).noise(0, 0.05, 1600, 0.9, 3).tone(0, 0.09, 190, 0.6)
    it.tone(0.05, 0.3, (170, 230, 330), 0.2, BUZZ, swell, tremolo=38)
    return it.tune(0.3, 0.06, "G5 B5 D6 G6", 0.24, BELL)


def _gate() -> Sound:
    it = Sound(1.1, LOW, bits=8).noise(0, 0.9, (130, 190), 0.7, 2, held)
    for link in range(10):
        it.tone(link * 0.075, 0.08, it.random.uniform(480, 600), 0.18, METAL).noise(
            link * 0.075, 0.04, 1700, 0.3
        )
    return it.tone(0.78, 0.3, (110, 50)).tone(0.78, 0.32, 210, 0.3, METAL)


def _horn() -> Sound:
    it = Sound(1.5, LOW).tone(0, 0.45, (135, 147, 147, 147, 147), 1, BRASS, held)
    for pitch, level in [(220, 1), (221.2, 0.3), (110, 0.35)]:
        it.tone(0.36, 0.95, (pitch * 0.95, *[pitch] * 8, pitch * 0.97), level, BRASS, held)
    return it.echo(0.17, 0.25)


def _fire() -> Sound:
    it = Sound(2.6, HIGH, bits=8, loops=True).bed((150, 220, 140, 200, 150), 0.2, 0.8).bed(1500, 0.015, 0.5)
    return it.grains(0, 2.6, 44, 2600, 0.4, fade=0).grains(0, 2.6, 8, 1300, 1, fade=0)


def _night() -> Sound:
    it = Sound(3.2, HIGH, bits=8, loops=True).bed((220, 330, 250, 220), 0.45, 0.9)
    for pitch, level, chirps in [(3500, 0.4, 4), (3000, 0.18, 5)]:
        for chirp in range(chirps):
            at = 3.2 * chirp / chirps + it.random.uniform(0, 0.15)
            for pulse in range(3):
                it.tone(at + pulse * 0.05, 0.04, pitch, level, SINE, swell)
    return it


def _crypt() -> Sound:
    it = Sound(4, LOW, bits=8, loops=True).bed((110, 170, 110), 0.2, 2)
    # Each drone is two swells that overlap by half, and has whole cycles in that time, so they add up level.
    for pitch, level in [(55, 0.25), (82.5, 0.14), (110.5, 0.1), (131, 0.06)]:
        it.tone(0, 4, pitch, level, SINE, swell).tone(2, 4, pitch, level, SINE, swell)
    it.tone(0.7, 0.07, (900, 1700), 0.6).tone(2.9, 0.07, (750, 1400), 0.4)
    return it.echo(0.23, 0.42)

"""The sounds of weapons, of flags and of the match."""

from ..synth import BELL, BRASS, METAL, REED, Sound, held, swell

LOW, HIGH = 11025, 22050


def sounds() -> dict[str, Sound]:
    shot = Sound(0.2, HIGH).tone(0, 0.2, (1700, 520, 260, 170), 0.8, REED).tone(0, 0.08, (220, 80), 0.6)
    hurt = Sound(0.24, LOW).tone(0, 0.22, (330, 260, 140), 0.6, BRASS).tone(0, 0.1, (150, 60))
    down = Sound(0.75, LOW).tone(0, 0.6, (520, 330, 90), 0.5, REED, held, tremolo=16)
    blast = Sound(1.1, LOW).noise(0, 1.1, (700, 160, 70, 50), 1, 0.7).tone(0, 0.6, (120, 45, 32), 0.6)
    launch = Sound(0.55, LOW).tone(0, 0.55, (130, 520, 1000), 0.7, REED, tremolo=26)
    capture = Sound(1.3, LOW).tune(0, 0.11, "G4 C5 E5", 0.13, BRASS, held)
    start = Sound(0.9, LOW).tune(0, 0.16, "G4 G4", 0.11, REED, held)
    sounds = {
        "shot": shot.noise(0, 0.05, 3000, 0.4),
        "hit": Sound(0.07, HIGH).tone(0, 0.07, 1760, 1, BELL).noise(0, 0.02, 4000, 0.3),
        "hurt": hurt.noise(0, 0.08, 900, 0.7),
        "down": down.tone(0.48, 0.25, (110, 45)).noise(0.48, 0.2, 300, 0.6),
        "blast": blast.noise(0.05, 1.05, 110, 0.3, 1, held)
        .noise(0, 0.18, 1800, 0.6, 0.6)
        .grains(0.15, 0.7, 22, 1200, 0.12),
        "throw": Sound(0.28, HIGH)
        .noise(0.02, 0.26, (450, 1500, 700), 1, 3, swell)
        .tone(0, 0.05, 1500, 0.12, METAL),
        "pickup": Sound(0.36, HIGH).tune(0, 0.06, "E5 A5 E6", 0.24, BELL),
        "launch": launch.noise(0, 0.55, (400, 2600), 0.35, 2, swell).tone(0, 0.1, (140, 60), 0.7),
        "taken": Sound(0.95, LOW).tune(0, 0.15, "A5 E5 A5 E5 A5 E5", 0.17, REED, held),
        "returned": Sound(0.75, LOW).tune(0, 0.11, "G5 E5 G5 C6", 0.42, BELL),
        "capture": capture.tune(0.33, 0.01, "C4 E4 C5 G5", 0.8, BRASS, held).echo(0.11, 0.2),
        "start": start.tune(0.32, 0, "G4 D5 G5", 0.5, REED, held).echo(0.09, 0.2),
        "win": _win(),
        "wind": _wind(),
    }
    return {name: sound.finish() for name, sound in sounds.items()}


def _win() -> Sound:
    it = Sound(2.1, LOW).tune(0, 0.12, "C5 C5 C5", 0.1, BRASS, held)
    for at, seconds, chord in [
        (0.36, 0.3, "Ab3 Ab4 Eb5"),
        (0.68, 0.3, "Bb3 Bb4 F5"),
        (1, 0.95, "C4 E4 C5 G5"),
    ]:
        it.tune(at, 0.005, chord, seconds, BRASS, held).tone(at, 0.25, (130, 65), 0.6)
    return it.tune(1.1, 0.08, "C6 E6 G6 C7", 0.4, BELL).echo(0.13, 0.2)


def _wind() -> Sound:
    it = Sound(5, 8000, bits=8, loops=True).bed((260, 420, 300, 480, 280, 260), 1, 1.2).bed(110, 0.5)
    return it.noise(0.4, 3, (520, 820, 600), 0.5, 9, swell).noise(2.8, 2.8, (640, 700, 460), 0.4, 9, swell)

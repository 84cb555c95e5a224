"""Brings the games' folders up to date, or checks that they are."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from . import capture, survival
from .formats import DECODERS, is_same

GAMES = {"capture-the-flag": capture.files, "survival": survival.files}
BUDGET_BYTES = 460 * 1024


def main() -> int:
    parser = argparse.ArgumentParser("python3 -m scripts.art", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file would")
    is_check = parser.parse_args().check
    root = Path(__file__).resolve().parents[2]
    status = 0
    for game, make in GAMES.items():
        files = make()
        if (size := sum(map(len, files.values()))) > BUDGET_BYTES:
            print(f"the art of {game} takes {size} bytes, and may take {BUDGET_BYTES}", file=sys.stderr)
            status = 1
        for fault, path, content in differences(root / "games" / game, files):
            name = path.relative_to(root)
            if is_check:
                print(f"{name} is {fault}: run `python3 -m scripts.art`", file=sys.stderr)
                status = 1
            elif content is None:
                path.unlink()
                print(f"removed {name}")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                print(f"wrote {name}")
    return status


def differences(folder: Path, files: dict[str, bytes]) -> Iterator[tuple[str, Path, bytes | None]]:
    """What is wrong, with which file, and what that should hold."""
    wanted = {folder / name: content for name, content in files.items()}
    for path, content in wanted.items():
        if not path.is_file():
            yield "missing", path, content
        elif not is_same(path.suffix, path.read_bytes(), content):
            yield "stale", path, content
    for path in sorted([*folder.glob("assets/**/*"), *folder.glob("tiles/**/*")]):
        if path.suffix in DECODERS and path not in wanted:
            yield "extra", path, None


if __name__ == "__main__":
    sys.exit(main())

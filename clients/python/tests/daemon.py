"""A real daemon for tests and benchmarks."""

import os
import signal
import subprocess
import time
from pathlib import Path

from worldd_client import Closed, Endpoint

ROOT = Path(__file__).resolve().parents[3]
BINARY = ROOT / os.environ.get("WORLDD_BIN", "target/debug/worldd")

# How long to wait for what must come. Only a failing test waits it out.
PATIENCE_SECONDS = 90


class Daemon:
    """It serves a data folder of its own, on free loopback ports.

    `game` is a game's folder, and `example` names a Rust program to run instead.
    """

    def __init__(
        self,
        folder: Path,
        config: str = "",
        generator: str = "flat",
        example: str = "",
        game: Path | None = None,
    ) -> None:
        self.data = folder / "data"
        self._log = folder / "log"
        self._config = folder / "worldd.toml"
        self._config.write_text(f'world.generator = "{generator}"\n{config}')
        self._example, self._game = example, game
        self.start()

    def start(self) -> None:
        (self.data / "endpoint.json").unlink(missing_ok=True)
        command: list[str | Path] = [BINARY, "serve", "--data", self.data, "--config", self._config]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        if self._game:
            command += ["--game", self._game]
        if self._example:
            command = [BINARY.parent / "examples" / self._example, self.data, self._config]
        if not Path(command[0]).exists():
            raise FileNotFoundError(f"{command[0]} is missing: build it, or set WORLDD_BIN")
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.endpoint = Endpoint.read(self.data)
                return
            except Closed:
                time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"the daemon did not start:\n{self._log.read_text()}")

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.process.send_signal(how)
        self.process.wait(PATIENCE_SECONDS)

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

"""A private Redis that keeps every acknowledged write, reached over a Unix socket."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import redis

from uncrowd.errors import Unavailable
from uncrowd.launcher.redis_program import choose_program

MAX_SOCKET_PATH = 100


@dataclass(frozen=True)
class RedisServer:
    program: Path
    folder: Path
    socket: Path

    @property
    def url(self) -> str:
        return f"unix://{quote(str(self.socket))}"

    @property
    def log(self) -> Path:
        return self.folder / "redis.log"

    @property
    def command(self) -> list[str]:
        options = {
            "port": 0,
            "unixsocket": self.socket,
            "unixsocketperm": 600,
            "dir": self.folder,
            "logfile": self.log,
            "save": "",
            "appendonly": "yes",
            "appendfsync": "always",
            "maxmemory-policy": "noeviction",
        }
        return [str(self.program), *(word for name, value in options.items() for word in (f"--{name}", str(value)))]

    def wait_until_ready(self, process: subprocess.Popen[bytes]) -> None:
        """There is no deadline, because loading a large data set takes as long as it takes."""
        with redis.Redis.from_url(self.url, socket_timeout=5) as client:
            while process.poll() is None:
                with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
                    client.ping()
                    return
                time.sleep(0.02)
        last_words = self.log.read_text(errors="replace").splitlines()[-5:] if self.log.exists() else []
        raise Unavailable("\n".join([f"{self.program} did not start. Its log is {self.log}.", *last_words]))

    @contextlib.contextmanager
    def running(self) -> Iterator[subprocess.Popen[bytes]]:
        """Run the server without a supervisor."""
        with subprocess.Popen(self.command) as process:
            try:
                self.wait_until_ready(process)
                yield process
            finally:
                process.terminate()


@contextlib.contextmanager
def prepare_redis(folder: Path) -> Iterator[RedisServer]:
    """A server for the data in `folder`, not yet started."""
    folder = folder.absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    socket = folder / "redis.sock"
    with contextlib.ExitStack() as stack:
        if len(bytes(socket)) > MAX_SOCKET_PATH:
            socket = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="uncrowd-"))) / socket.name
        yield RedisServer(choose_program(folder), folder, socket)

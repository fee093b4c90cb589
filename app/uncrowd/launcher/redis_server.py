"""A private Redis that keeps every acknowledged write, reached over a Unix socket."""

import contextlib
import logging
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from uncrowd.errors import Unavailable
from uncrowd.launcher.redis_program import choose_program
from uncrowd.launcher.supervisor import Child
from uncrowd.planning.memory import total_bytes
from uncrowd.store.disk import disk_full, has_room

log = logging.getLogger(__name__)

MAX_SOCKET_PATH = 100
MEMORY_SHARE = 0.5  # the rest is for the API, the solve and rewriting the log
# A Redis that syncs every write exits when one does not fit, even a key's expiry. One that awaits a replica takes none.
_WITH_ROOM = {"appendfsync": "always", "min-replicas-to-write": 0}
_WITHOUT_ROOM = {"min-replicas-to-write": 1, "appendfsync": "everysec"}


@dataclass(frozen=True)
class RedisServer:
    program: Path
    folder: Path
    socket: Path
    max_memory: int

    @property
    def url(self) -> str:
        return f"unix://{quote(str(self.socket))}"

    @property
    def log(self) -> Path:
        return self.folder / "redis.log"

    def command(self, room: bool = True) -> list[str]:
        options = {
            "port": 0,
            "unixsocket": self.socket,
            "unixsocketperm": 600,
            "dir": self.folder,
            "logfile": self.log,
            "save": "",
            "appendonly": "yes",
            "auto-aof-rewrite-min-size": "256mb",  # at Redis's own 64, an import is one rewrite after another
            "maxmemory": self.max_memory,
            "maxmemory-policy": "noeviction",
            **(_WITH_ROOM if room else _WITHOUT_ROOM),
        }
        return [str(self.program), *(word for name, value in options.items() for word in (f"--{name}", str(value)))]

    def wait_until_ready(self, process: subprocess.Popen[bytes]) -> None:
        """There is no deadline, because loading a large data set takes as long as it takes."""
        with redis.Redis.from_url(self.url, socket_timeout=5) as client:
            while process.poll() is None:
                with contextlib.suppress(redis.ConnectionError, redis.TimeoutError):
                    client.dbsize()  # unlike PING, it is answered on a full disk
                    return
                time.sleep(0.02)
        last_words = self.log.read_text(errors="replace").splitlines()[-5:] if self.log.exists() else []
        raise Unavailable("\n".join([f"{self.program} did not start. Its log is {self.log}.", *last_words]))

    @contextlib.contextmanager
    def running(self) -> Iterator[subprocess.Popen[bytes]]:
        """Run the server without a supervisor."""
        with subprocess.Popen(self.command()) as process:
            try:
                self.wait_until_ready(process)
                yield process
            finally:
                process.terminate()


class RedisChild(Child):
    """The server under a supervisor. While its disk is full it serves reads, and refuses writes."""

    def __init__(self, server: RedisServer) -> None:
        super().__init__("Redis", ())
        self._server, self._room = server, True

    def start(self) -> None:
        for unfinished in self._server.folder.rglob("temp-rewriteaof-*"):  # it may hold seekers who were erased since
            unfinished.unlink(missing_ok=True)
        self._note(has_room(self._server.folder))
        self.command = self._server.command(self._room)
        super().start()

    def tend(self) -> None:
        if (room := has_room(self._server.folder)) == self._room:
            return
        options = (word for pair in (_WITH_ROOM if room else _WITHOUT_ROOM).items() for word in pair)
        client = redis.Redis.from_url(self._server.url, socket_timeout=1, retry=Retry(NoBackoff(), 0))
        with client, contextlib.suppress(redis.RedisError):
            if not room or client.ping():  # which fails until Redis has written what it still holds
                client.config_set(*options)  # type: ignore[arg-type]
                self._note(room)

    def _note(self, room: bool) -> None:
        if room != self._room:
            log.warning("%s", "The disk of the data directory has room again." if room else disk_full())
        self._room = room


@contextlib.contextmanager
def prepare_redis(folder: Path, max_memory: int | None = None) -> Iterator[RedisServer]:
    """A server for the data in `folder`, not yet started."""
    folder = folder.absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    socket = folder / "redis.sock"
    with contextlib.ExitStack() as stack:
        if len(bytes(socket)) > MAX_SOCKET_PATH:
            socket = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="uncrowd-"))) / socket.name
        yield RedisServer(choose_program(folder), folder, socket, max_memory or int(MEMORY_SHARE * total_bytes()))

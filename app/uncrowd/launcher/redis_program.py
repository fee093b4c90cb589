"""Finding a Redis server to run: the one that made the data, else one on PATH, else conda-forge's."""

import asyncio
import logging
import shutil
from pathlib import Path

import rattler
from filelock import FileLock
from platformdirs import user_cache_path

from uncrowd.errors import Unavailable

log = logging.getLogger(__name__)

PROGRAMS = ("redis-server", "valkey-server")
PACKAGE = "redis-server >=7"


def choose_program(folder: Path) -> Path:
    """The server for a data folder. Servers cannot always read each other's files, so the first choice is kept."""
    record = folder / "program"
    if not record.exists():
        on_path = next(filter(None, map(shutil.which, PROGRAMS)), None)
        record.write_text(str(Path(on_path or _fetched()).absolute()))
    program = Path(record.read_text().strip())
    if program.exists():
        return program
    if program.is_relative_to(_cache()):
        return _fetched()
    raise Unavailable(
        f"The data in {folder} was written by {program}, which is gone. "
        f"Install it again, or write the path of the same or a newer server in {record}."
    )


def _cache() -> Path:
    return user_cache_path("uncrowd", ensure_exists=True)


def _fetched() -> Path:
    prefix = _cache() / "redis"
    complete = prefix / "complete"
    with FileLock(_cache() / "redis.lock"):
        if not complete.exists():
            log.info("No Redis on PATH: installing conda-forge's redis-server into %s", prefix)
            try:
                asyncio.run(_install(prefix))
            except Exception as error:  # rattler's errors have no common base
                raise Unavailable(
                    f"Could not fetch Redis from conda-forge: {error}\nInstall it "
                    "(`apt install redis-server`, `dnf install valkey` or `brew install redis`), "
                    "or set UNCROWD_REDIS_URL."
                ) from error
            complete.touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    downloads = _cache() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [PACKAGE],
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

"""An import: check the whole file, then send it in bounded requests, staged if it replaces what is there."""

import tempfile
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import polars as pl

from uncrowd.errors import BadInput, Conflict, NotFound, Unavailable
from uncrowd.ingest.formats.download import Download
from uncrowd.ingest.importing.completeness import sign_of_cut
from uncrowd.ingest.importing.rejects import RejectsFile
from uncrowd.ingest.options import Reading
from uncrowd.ingest.reading import display_name, log_mapping, open_file
from uncrowd.ingest.records.checking import Checker, to_changes
from uncrowd.ingest.rows import ROW, RawBatch, Rejection, Rejections
from uncrowd.ingest.spool import Spool
from uncrowd.ingest.writing import atomic_path
from uncrowd.market.places.geocoder import Geocoder
from uncrowd_client import Client
from uncrowd_client.messages.records import BulkReply
from uncrowd_client.records import Kind

Progress: TypeAlias = Callable[[str, float], None]

SHOWN_REJECTIONS = 10
EVENT_REQUESTS = 6  # under way at once, so that the importer, the API and Redis never wait for each other
NO_ID = "a rejected row has no readable id"
UNCHANGED = "Nothing was changed"


@dataclass(frozen=True)
class Replacement:
    feed: str | None = None
    force: bool = False


@dataclass
class Import:
    """A file that has been read to its end."""

    kind: Kind
    name: str
    spool: Spool
    checker: Checker
    rejections: Rejections
    rejects_file: RejectsFile | None
    cut_short: str | None = None  # a sign of it, looked for only before a replace
    replies: Counter[str] = field(default_factory=Counter)  # the service's counts, summed

    def reject(self, rejections: list[Rejection], raw: RawBatch | None = None) -> None:
        self.rejections.add(rejections)
        if self.rejects_file:
            self.rejects_file.add(rejections, raw)

    def send(self, client: Client, progress: Progress) -> None:
        try:
            self._send(client, None, progress)
        except Unavailable as error:
            done = f"{self.replies['accepted']:,} of {self.spool.count:,} {self.kind} were written"
            raise Unavailable(f"{error} {done}; running the import again is harmless.") from None

    def replace(self, client: Client, replacement: Replacement, progress: Progress, *, dry_run: bool = False) -> int:
        """Returns how many records the replace closes or drops."""
        if self.rejections.without_id and not (replacement.force or dry_run):
            raise BadInput(
                f"{self.name}: {NO_ID}, so its record would be taken for absent. "
                f"{UNCHANGED}. Correct the row, or use --force to go ahead."
            )
        batch = f"import-{uuid.uuid4().hex}"
        client.upsert(self.kind, [], batch=batch)  # an empty file is a batch too
        self._send(client, batch, progress)
        progress("Replacing", 1)
        spared = [ids[0] if len(ids) == 1 else (ids[0], ids[1]) for ids in self.rejections.identities]
        try:
            commit = partial(client.commit_batch, batch, feed=replacement.feed, keep=spared)
            if self.cut_short and not (replacement.force or dry_run) and (removed := commit(dry_run=True).removed):
                raise Conflict(
                    f"looks cut short: {self.cut_short}. The replace would take away the {removed:,} {self.kind} "
                    f"that it lacks. {UNCHANGED}. If the file is complete, use --force to go ahead."
                )
            reply = commit(force=replacement.force, dry_run=dry_run)
        except Conflict as error:
            _discard(client, batch)
            raise BadInput(f"{self.name}: {error}") from None
        if dry_run:
            _discard(client, batch)
        return reply.removed

    def _send(self, client: Client, batch: str | None, progress: Progress) -> None:
        """Only events go side by side: other records are numbered, and their vectors checked, in the file's order."""
        sent, at_once = 0, EVENT_REQUESTS if self.kind == "events" else 1
        under_way: deque[tuple[pl.Series, Future[BulkReply]]] = deque()
        with ThreadPoolExecutor(at_once) as pool:
            for chunk in self.spool.chunks():
                progress(f"Sending {self.kind}", sent / self.spool.count)
                request = pool.submit(client.upsert, self.kind, to_changes(chunk), batch=batch, live=False)
                under_way.append((chunk[ROW], request))
                sent += len(chunk)
                while under_way and (len(under_way) == at_once or sent == self.spool.count):
                    self._await_reply(*under_way.popleft())

    def _await_reply(self, rows: pl.Series, request: Future[BulkReply]) -> None:
        reply = request.result()
        self.replies.update(reply.model_dump(include={"accepted", "duplicates", "unknown_jobs", "erased", "unplaced"}))
        self.reject([Rejection(rows[one.row - 1], one.field, one.message) for one in reply.rejected])


def _discard(client: Client, batch: str) -> None:
    """It would otherwise take up the service's memory until it expires."""
    with suppress(NotFound, Conflict):
        client.discard_batch(batch)


@contextmanager
def read_for_import(
    kind: Kind,
    path: Path | Download,
    reading: Reading,
    progress: Progress,
    *,
    rejected: Path | None,
    replacing: bool,
    geocoder: Geocoder | None = None,
) -> Iterator[Import]:
    """The file of rejected rows appears when the block ends, even if the import was stopped.

    With a geocoder, each record that names no country is given one.
    """
    name, stopped = display_name(path), None
    with ExitStack() as stack:
        spool = Spool(kind, stack.enter_context(tempfile.TemporaryFile()))
        with open_file(kind, path, reading) as (source, table):
            checker = Checker(kind, source, table, reading, clearing=True)
            log_mapping(checker, name)
            file = stack.enter_context(stack.enter_context(atomic_path(rejected)).open("wb")) if rejected else None
            rejections = Rejections(SHOWN_REJECTIONS, remember_ids=replacing)
            checked = Import(kind, name, spool, checker, rejections, RejectsFile(checker.table, file) if file else None)
            for batch in checker.batches():
                spool.add(geocoder.with_countries(batch.records) if geocoder else batch.records)
                checked.reject(batch.rejections, batch.raw)
                progress(f"Checking {name}", batch.raw.fraction_read)
            checked.cut_short = sign_of_cut(source, table, checker.rows_read) if replacing else None
        spool.finish()
        try:
            yield checked
        except BadInput as error:
            stopped = error
    if stopped:
        raise stopped

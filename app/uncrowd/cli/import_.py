"""`uncrowd import`: send a file to a running service."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from uncrowd.cli.console import console, output, progress_bar, warn
from uncrowd.cli.option_groups import with_groups
from uncrowd.cli.reading_options import ReadingOptions
from uncrowd.cli.service_options import Url, connect
from uncrowd.client import Client
from uncrowd.errors import BadInput, Unavailable
from uncrowd.files.options import Reading
from uncrowd.files.writing import check_output
from uncrowd.importing.comparison import compare, count_hidden_jobs
from uncrowd.importing.importer import UNCHANGED, Import, Progress, Replacement, read_for_import
from uncrowd.market.schema import Kind
from uncrowd.settings import load_settings

SOME_ROWS_REJECTED = 3
_REMOVED = {"jobs": "closed", "seekers": "made inactive", "scores": "dropped"}
_EXAMPLES = 5


@with_groups
def import_(
    kind: Annotated[Kind, typer.Argument(help="What the file holds.")],
    file: Annotated[Path, typer.Argument(help="A table or a job feed, gzipped or not; - for standard input.")],
    options: ReadingOptions,
    url: Url = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="The file is complete: close or drop what it lacks, all at once.")
    ] = False,
    feed: Annotated[str | None, typer.Option(metavar="NAME", help="The feed that these jobs belong to.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace even if the file looks incomplete.")] = False,
    rejected: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rejected rows, with their reasons, to this CSV file.")
    ] = None,
) -> None:
    """Load jobs, seekers, events or scores from a file. Running it again is harmless."""
    reading = _reading(kind, options, feed)
    if replace and kind == "events":
        raise BadInput("--replace is for jobs, seekers and scores: events only ever add up")
    if rejected:
        check_output(rejected, (".csv",))
        if rejected.resolve() == file.resolve():
            raise BadInput("--rejected names the file to import, which would be overwritten")
    replacement = Replacement(reading.constants.get("feed", "").strip() or None, force) if replace else None

    with (
        connect(url) as client,
        progress_bar() as progress,
        read_for_import(kind, file, reading, progress, rejected=rejected, replacing=replace) as checked,
    ):
        try:
            if checked.rejects.count and not checked.spool:
                raise BadInput(f"{checked.name}: every row was rejected. {UNCHANGED}.")
            summary = (_preview if dry_run else _run)(checked, client, replacement, progress)
        finally:
            _show_rejections(checked, rejected)
    output.print("\n".join(summary))
    if checked.rejects.count:
        raise typer.Exit(SOME_ROWS_REJECTED)


def _reading(kind: Kind, options: ReadingOptions, feed: str | None) -> Reading:
    reading = options.reading(kind, load_settings(), prefixed="seeker_id" if kind == "seekers" else "job_id")
    if feed is not None and (kind != "jobs" or not feed.strip()):
        raise BadInput("--feed takes a name, and is for jobs only")
    constants = {**reading.constants, **({"feed": feed} if feed else {})}
    return dataclasses.replace(reading, constants=constants, keep_others=kind != "seekers")


def _run(checked: Import, client: Client, replacement: Replacement | None, progress: Progress) -> list[str]:
    removed = checked.replace(client, replacement, progress) if replacement else checked.send(client, progress)
    replies = checked.replies
    if checked.rejects.count and not (removed or replies["accepted"] or replies["duplicates"]):
        raise BadInput(f"{checked.name}: every row was rejected. {UNCHANGED}.")
    lines = [f"Imported {checked.kind}: {_counts(checked, replies['accepted'])}."]
    if replacement:
        lines.append(f"{removed:,} {_REMOVED[checked.kind]}, because the file lacks them.")
    if replies["unknown_jobs"]:
        lines.append(f"{replies['unknown_jobs']:,} rows name unknown jobs, and were kept.")
    if replies["erased"]:
        lines.append(f"{replies['erased']:,} rows name erased seekers, and were dropped.")
    return lines + (_hidden(count_hidden_jobs(client, checked.spool)) if checked.kind == "jobs" else [])


def _preview(checked: Import, client: Client, replacement: Replacement | None, progress: Progress) -> list[str]:
    lines = [f"Dry run of {checked.kind}: {_counts(checked, len(checked.spool))}."]
    try:
        absent = []
        if checked.kind in ("jobs", "seekers"):
            progress("Comparing with the service", 1)
            feed = replacement.feed if replacement else None
            found = compare(client, checked.kind, checked.spool, replace=bool(replacement), feed=feed)
            absent = [id_ for id_ in found.absent if (id_,) not in checked.rejects.identities]
            fields = ", ".join(f"{name} in {count:,}" for name, count in found.changed_fields.most_common())
            lines += [
                f"{len(found.added):,} would be added{_examples(found.added)}",
                f"{len(found.changed):,} would be changed{_examples(found.changed)}{f' ({fields})' if fields else ''}",
                f"{found.unchanged:,} would stay as they are",
                *_hidden(found.hidden),
            ]
        if replacement:
            lines += _preview_replace(checked, client, replacement, progress, absent)
    except Unavailable as error:
        warn(f"The file was checked, but not compared with what is stored. {error}")
    return [*lines, f"{UNCHANGED}."]


def _preview_replace(
    checked: Import, client: Client, replacement: Replacement, progress: Progress, absent: list[str]
) -> list[str]:
    verb = _REMOVED[checked.kind]
    try:
        removed = checked.replace(client, replacement, progress, dry_run=True)
    except BadInput as guard:
        return [f"{len(absent):,} would be {verb}{_examples(absent)}"] * bool(absent) + [f"It would stop: {guard}"]
    return [f"{removed:,} would be {verb}{_examples(absent)}"]


def _counts(checked: Import, accepted: int) -> str:
    duplicates = checked.spool.duplicates + checked.replies["duplicates"]
    filtered = f", {checked.filtered_out:,} left out by --where" if checked.filtered_out else ""
    return f"{accepted:,} accepted, {duplicates:,} duplicates, {checked.rejects.count:,} rejected{filtered}"


def _hidden(reasons: Counter[str]) -> list[str]:
    if not reasons:
        return []
    counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    advice = " To ignore expiry, add --set expires_at=" if reasons["expired"] else ""
    return [f"Cannot be shown: {counts}.{advice}"]


def _examples(ids: list[str]) -> str:
    shown = [id_ if id_.isprintable() else repr(id_) for id_ in ids[:_EXAMPLES]]
    return f": {', '.join(shown)}{', ...' * (len(ids) > _EXAMPLES)}" if ids else ""


def _show_rejections(checked: Import, rejected: Path | None) -> None:
    for rejection in checked.rejects.first:
        console.print(f"{checked.name}: {rejection}", style="yellow")
    if rejected and checked.rejects.count:
        console.print(f"The rejected rows are in {rejected}.")
    elif more := checked.rejects.count - len(checked.rejects.first):
        console.print(f"... and {more:,} more. --rejected FILE writes them all.")

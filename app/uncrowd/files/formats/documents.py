"""JSON, XML and HTML, any of which may be a job feed."""

from typing import Any

from uncrowd.errors import BadInput
from uncrowd.files.feeds import france_travail, indeed, schema_org
from uncrowd.files.formats.json_ import LINES_ENDINGS, open_json
from uncrowd.files.formats.objects import object_table
from uncrowd.files.options import TableKind
from uncrowd.files.rows import RawTable
from uncrowd.files.source import Source


def open_document(kind: TableKind, source: Source, first_character: str) -> RawTable:
    if not first_character and source.ending not in LINES_ENDINGS:
        raise BadInput("is empty")
    if first_character != "<":
        return open_json(source, kind, _jobs_in if kind == "jobs" else lambda value: [value])
    if kind != "jobs":
        raise BadInput(f"is XML or HTML, which is read only as a feed of jobs, not of {kind}")
    if schema_org.is_page(source):
        return object_table("JobPosting in HTML", source, lambda: enumerate(schema_org.jobs_in_page(source), 1))
    return object_table("Indeed XML", source, lambda: enumerate(indeed.jobs_in(source), 1))


def _jobs_in(value: Any) -> list[Any]:
    if schema_org.is_json_ld(value):
        return schema_org.jobs_in(value)
    return [france_travail.to_job(value) if france_travail.is_offer(value) else value]

"""The options that say how to read a file, shared by `import`, `plan`, `evaluate` and `train`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from uncrowd.errors import BadInput
from uncrowd.files.options import DateOrder, DecimalMark, Reading, TableKind
from uncrowd.settings import Settings

ID_FIELDS = ("seeker_id", "job_id")


def _option(name: str, metavar: str | None, help_text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, rich_help_panel="Reading files", show_default=False)


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    map_: Annotated[list[str] | None, _option("--map", "FIELD=COLUMN", "Read a field from this column.")] = None
    set_: Annotated[list[str] | None, _option("--set", "FIELD=VALUE", "Give every row this value, or none.")] = None
    where: Annotated[list[str] | None, _option("--where", "COLUMN=VALUE", "Read only the rows that match.")] = None
    keep: Annotated[
        list[str] | None, _option("--keep", "COLUMN", "Keep a column that may be personal, as an attribute.")
    ] = None
    id_prefix: Annotated[
        list[str] | None,
        _option("--id-prefix", "TEXT", "Put this before job ids, or with seeker_id=TEXT before seeker ids."),
    ] = None
    encoding: Annotated[str, _option("--encoding", "NAME", "The text's encoding, if it is not UTF-8.")] = "utf-8"
    date_order: Annotated[DateOrder | None, _option("--date-order", None, "How to read 03/04/2026.")] = None
    decimal: Annotated[DecimalMark | None, _option("--decimal", None, "The decimal mark, to read 1,500.")] = None
    sheet: Annotated[str | None, _option("--sheet", "NAME", "The sheet of a workbook.")] = None

    def reading(self, kind: TableKind, settings: Settings, *, prefixed: str = "job_id") -> Reading:
        """`prefixed` is the id that an --id-prefix goes before, unless it names one."""
        where: dict[str, list[str]] = {}
        for column, value in pairs(self.where, "--where"):
            where.setdefault(column, []).append(value)
        return Reading(
            columns=dict(pairs(self.map_, "--map")),
            constants=dict(pairs(self.set_, "--set")),
            where=where,
            prefixes=self._prefixes(kind, prefixed),
            keep=tuple(self.keep or ()),
            encoding=self.encoding,
            sheet=self.sheet,
            date_order=self.date_order,
            decimal=self.decimal,
            timezone=settings.timezone,
        )

    def _prefixes(self, kind: TableKind, prefixed: str) -> dict[str, str]:
        prefixes: dict[str, str] = {}
        for text in self.id_prefix or ():
            field, equals, prefix = text.partition("=")
            prefixes |= {field: prefix} if equals and field in ID_FIELDS else {prefixed: text}
        own_id = f"{kind.removesuffix('s')}_id"
        return {"id" if field == own_id else field: prefix for field, prefix in prefixes.items()}


def pairs(given: list[str] | None, option: str) -> list[tuple[str, str]]:
    for text in given or ():
        if "=" not in text:
            raise BadInput(f"{option} takes NAME=VALUE, but {text!r} has no '='")
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in given or ())]

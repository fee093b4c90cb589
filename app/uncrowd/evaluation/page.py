"""The report as one HTML page that needs nothing else."""

from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from uncrowd.evaluation.charts import draw_charts
from uncrowd.evaluation.report import Report


@dataclass(frozen=True)
class Column:
    measure: str
    heading: str
    style: str


def render_page(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("uncrowd.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["figure"] = _figure
    return environment.get_template("report.html").render(
        report=report,
        greedy=report.result("greedy"),
        featured=report.result(report.featured),
        charts=draw_charts(report),
        sections=_sections(report),
    )


def _sections(report: Report) -> dict[str, list[Column]]:
    """The main table's columns under their headings, for the measures that this report has."""
    measured = report.result("greedy").measures

    def at_depths(name: str, style: str) -> list[Column]:
        return [Column(key, key.removeprefix(name), style) for key in measured if key.startswith(f"{name}@")]

    outcomes = [Column("hires", "Hires", ",.1f"), Column("matches", "Matches", ",.1f")]
    sections = {
        "Simulated": [column for column in outcomes if column.measure in measured],
        "Recall": at_depths("recall", ".3f"),
        "NDCG": at_depths("ndcg", ".3f"),
        "Coverage": at_depths("coverage", ".3f"),
        "Congestion": at_depths("congestion", ".3f"),
        "Against openings": [
            Column("capacity_divergence", "Diverg.", ".3f"),
            Column("peak_load", "Peak", ",.1f"),
            Column("gini", "Gini", ".2f"),
        ],
    }
    return {heading: columns for heading, columns in sections.items() if columns}


def _figure(value: float | None, style: str = ",") -> str:
    return "–" if value is None else format(value, style).replace("-", "−")

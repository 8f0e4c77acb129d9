"""One self-contained HTML file, for diagnoses or for trends."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from brinell.diagnosis.result import Diagnosis, Failure
from brinell.errors import BrinellError
from brinell.files import check_report, write_atomically
from brinell.monitor.status import PointTrend, worst_first
from brinell.report.diagnoses import DRAWN_IN_FULL, DiagnosisReport
from brinell.report.page import render
from brinell.report.plant import LifeView, PlantView

LIVES_DRAWN = 100

Reportable = Diagnosis | PointTrend | Failure


def write_report(
    results: Reportable | Iterable[Reportable],
    path: str | os.PathLike[str],
    *,
    notes: Sequence[str] = (),
) -> None:
    """Save the results of `diagnose`, or of `trend`, as a page that needs no other file.

    A diagnosis is drawn only if it was made with `plots=True`. Of many, all are listed and the
    worst are shown in full. `notes` are sentences about the whole, such as the files passed over.
    """
    check_report(Path(path))
    write_atomically(
        path, render_report(results if isinstance(results, Iterable) else [results], notes=notes)
    )


def render_report(results: Iterable[Reportable], *, notes: Sequence[str] = ()) -> str:
    """Return the page that `write_report` saves."""
    trends: list[PointTrend] = []

    def diagnoses() -> Iterator[Diagnosis | Failure]:
        for result in results:
            if isinstance(result, PointTrend):
                trends.append(result)
            elif isinstance(result, Diagnosis | Failure):
                yield result
            else:
                raise BrinellError(
                    f"A report takes results of diagnose or trend, not a {type(result).__name__}."
                )

    report = DiagnosisReport(diagnoses())
    if not trends:
        return render("report/templates/diagnosis_report.html", report=report, notes=notes)
    if report.rows:
        raise BrinellError("A report shows diagnoses or trends. Write one report for each.")

    points = worst_first(trends)
    lives = [
        LifeView(point, evidence=index < DRAWN_IN_FULL)
        for index, point in enumerate(points[:LIVES_DRAWN])
    ]
    return render(
        "report/templates/trend_report.html",
        plant=PlantView(points),
        lives=lives,
        notes=notes,
        links=[f"#point-{number}" for number in range(1, len(lives) + 1)],
        failures=[
            *report.failures,
            *dict.fromkeys(one for point in points for one in point.failures),
        ],
    )

"""Diagnosing an uploaded file. Only its bytes are read, never a path that its sender names."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

from anyio import to_thread
from fastapi import File, UploadFile

from brinell.diagnosis.batch import diagnose_sources, map_recordings
from brinell.diagnosis.predictions import without_prediction
from brinell.diagnosis.result import Diagnosis, Failure
from brinell.errors import BrinellError
from brinell.io.parse.facts import parse_facts
from brinell.io.source import Source
from brinell.machine.drivetrain import Machine
from brinell.report.viewer.subject import Subject
from brinell.web.fields import LONGEST_TEXT, Stated, Upload
from brinell.web.responses import refusing_bad_input
from brinell.web.site import Site

UploadForm = Annotated[Upload, File()]


@dataclass(frozen=True)
class Diagnosed:
    """What was `stated` of an upload, a result for each channel, and the channels worst first."""

    stated: Stated
    results: list[Diagnosis | Failure]
    subjects: list[Subject]


async def diagnose_upload(
    form: Upload, site: Site, *, plots: bool, viewable: bool = False
) -> Diagnosed:
    """Return the results, or refuse the upload if no channel could be diagnosed."""
    with refusing_bad_input():
        return await to_thread.run_sync(_diagnose, form, site, plots, viewable, limiter=site.turns)


def _diagnose(form: Upload, site: Site, plots: bool, viewable: bool) -> Diagnosed:
    stated = parse_facts(form.cells(Stated.model_fields), catalogue=site.catalogue)
    # The sender's name for the file is only ever shown. Formats are told by their content.
    shown = Path(_name(form.file))
    with tempfile.TemporaryDirectory(prefix="brinell-") as folder:
        if form.machine_file and form.machine_file.filename:
            stated["drivetrain"] = _machine(form.machine_file, Path(folder, "machine"), site)
        saved = _save(form.file, Path(folder, "upload"))
        source = Source(
            path=saved, force_rate=form.force_rate, force_unit=form.force_unit, **stated
        )

        def run(with_model: bool) -> list[Diagnosis | Failure]:
            model = site.model if with_model else None
            return [
                replace(result, path=shown, error=result.error.replace(str(saved), str(shown)))
                if isinstance(result, Failure)
                else replace(result, path=shown)
                for result in diagnose_sources([source], model=model, plots=plots, jobs=1)
            ]

        results = run(with_model=True)
        if site.model and (refusal := _refusal(results)):
            results = [
                one if isinstance(one, Failure) else without_prediction(one, str(refusal))
                for one in run(with_model=False)
            ]
        if refusal := _refusal(results):
            raise refusal
        subjects = _subjects(source, results, shown) if viewable else []
    return Diagnosed(Stated(**form.model_dump(include=set(Stated.model_fields))), results, subjects)


def _save(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as stream:
        shutil.copyfileobj(upload.file, stream)
    return path


def _machine(upload: UploadFile, path: Path, site: Site) -> Machine:
    try:
        return Machine.load(_save(upload, path), catalogue=site.catalogue)
    except BrinellError as error:
        message = str(error).replace(str(path), _name(upload))
        raise BrinellError(message, needs=("machine_file",)) from error


def _name(upload: UploadFile) -> str:
    return PureWindowsPath(upload.filename or "").name[:LONGEST_TEXT] or "upload"


def _refusal(results: list[Diagnosis | Failure]) -> BrinellError | None:
    failures = [result for result in results if isinstance(result, Failure)]
    if len(failures) < len(results):
        return None
    needs = dict.fromkeys(fact for failure in failures for fact in failure.needs)
    return BrinellError(" ".join(dict.fromkeys(one.error for one in failures)), needs=tuple(needs))


def _subjects(source: Source, results: list[Diagnosis | Failure], shown: Path) -> list[Subject]:
    """A diagnosis holds no samples, so they are read once more for the viewer."""
    (read,) = map_recordings(lambda measurement: measurement, [source], jobs=1)
    channels = {one.channel: one for one in read if not isinstance(one, Failure)}
    diagnoses = [result for result in results if isinstance(result, Diagnosis)]
    return [
        Subject.of(one.channel or shown.name, replace(channels[one.channel], path=shown), one)
        for one in sorted(diagnoses, key=lambda one: one.rank)
        if one.channel in channels
    ]

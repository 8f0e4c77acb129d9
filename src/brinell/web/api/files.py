"""Files that are sent: to be diagnosed once, or to join the plant's history."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, HTTPException, UploadFile
from fastapi.responses import HTMLResponse, JSONResponse, Response

from brinell.diagnosis.result import Failure
from brinell.report.writing import render_report
from brinell.web.api.answers import Diagnosed, Fate, Refusal
from brinell.web.fields import Moment, for_programs
from brinell.web.responses import refusing_bad_input
from brinell.web.route import inside, receive
from brinell.web.site import Site, ThisSite
from brinell.web.upload import UploadForm, diagnose_upload

router = APIRouter()


@router.post("/diagnose", response_model=list[Diagnosed | Refusal])
async def diagnose(site: ThisSite, form: UploadForm) -> Response:
    """Diagnose a recording. The answer lists each channel as `brinell diagnose --json` does."""
    results = [
        replace(one, error=for_programs(one.error, one.needs)) if isinstance(one, Failure) else one
        for one in (await diagnose_upload(form, site, plots=False)).results
    ]
    return JSONResponse([result.to_json() for result in results])


@router.post("/report", response_class=HTMLResponse)
async def report(site: ThisSite, form: UploadForm) -> Response:
    """Diagnose a recording. The answer is its report, as one self-contained page."""
    diagnosed = await diagnose_upload(form, site, plots=True)
    return HTMLResponse(await to_thread.run_sync(render_report, diagnosed.results))


@router.post("/route")
def add_file(
    site: ThisSite, file: UploadFile, saved: Annotated[Moment | None, Form()] = None
) -> Fate:
    """Put a `file` into the watched folder. `saved` dates a recording that states no time."""
    folder, moment = _folder(site), (saved or datetime.now()).astimezone()
    with refusing_bad_input():
        place = receive(folder, file.filename or "", file.file, moment)
    return fate(site, place.relative_to(folder).as_posix())


@router.get("/route")
def fate(site: ThisSite, path: str) -> Fate:
    """What became of a file in the watched folder: the points that took it, or its errors."""
    with site.reading() as store, refusing_bad_input():
        points, errors = store.fate(inside(_folder(site), path))
    return Fate(path=path, points=list(points), errors=list(errors))


def _folder(site: Site) -> Path:
    if not site.folder:
        raise HTTPException(409, "This server watches no folder. Start it with --watch FOLDER.")
    return site.folder.resolve()

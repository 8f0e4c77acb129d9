"""What people change: events, and the descriptions of points and machines."""

from typing import Annotated

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from brinell.monitor.status import Event, EventKind
from brinell.web.fields import LONGEST_TEXT, Moment, PointCells
from brinell.web.site import ThisSite

_LONGEST_DESCRIPTION = 2**16

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]


class NewEvent(BaseModel, extra="forbid"):
    point: Name
    kind: EventKind
    text: str = ""
    by: str | None = Field(None, description="Who does it.")
    time: Moment | None = Field(None, description="When it happened, if not now.")


class PointChange(PointCells):
    """Only the fields that are sent change."""

    point: Name
    new_name: Name | None = None
    retired: bool | None = None


class MachineChange(BaseModel, extra="forbid"):
    machine: Name
    toml: str = Field(max_length=_LONGEST_DESCRIPTION, description="Empty text removes it.")


router = APIRouter()


@router.post("/events", response_model=Event)
def add_event(site: ThisSite, event: NewEvent) -> Response:
    """Acknowledge an alarm, add a note or record a repair. It takes effect at once.

    Send JSON with `point`, `kind` (acknowledge, note or repair), `text`, and perhaps `by` and
    `time`. The answer is the event, with its `id`.
    """
    with site.editing() as edit:
        added = edit.add_event(event.point, event.kind, event.text, by=event.by, time=event.time)
    return JSONResponse(added.to_json())


@router.delete("/events/{id}", response_model=Event)
def take_back(site: ThisSite, id: int, by: str | None = None) -> Response:
    """Take an event back, as if it had never been entered. The log still shows it."""
    with site.editing() as edit:
        return JSONResponse(edit.take_back(id, by=by).to_json())


@router.post("/point")
def add_point(site: ThisSite, change: PointChange) -> dict[str, str]:
    """Add a point. Send JSON with its name in `point`, and any of the fields of a point below."""
    with site.editing() as edit:
        edit.add_point(change.point, change.cells(PointCells.model_fields))
    return {"point": change.point}


@router.patch("/point")
def change_point(site: ThisSite, change: PointChange) -> dict[str, str]:
    """Correct, rename or retire a point. The register's file is never rewritten.

    Send JSON with `point`, and any of the fields of a point below, `new_name` and `retired`.
    """
    point = change.point
    with site.editing() as edit:
        if cells := change.cells(change.model_fields_set & PointCells.model_fields.keys()):
            edit.describe_point(point, cells)
        if change.retired is not None:
            edit.retire(point, change.retired)
        if change.new_name not in (None, point):
            edit.rename(point, point := change.new_name)
    return {"point": point}


@router.put("/machine")
def describe_machine(site: ThisSite, change: MachineChange) -> dict[str, str]:
    """Describe a machine. Send JSON with its name in `machine`, and its file's text in `toml`."""
    with site.editing() as edit:
        edit.describe_machine(change.machine, change.toml)
    return {"machine": change.machine}

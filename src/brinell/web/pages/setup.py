"""Describing points and machines, and adding a route's files."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from brinell.io.inputs.folders import natural_order
from brinell.io.parse.text import as_name
from brinell.web.fields import PointCells, column_of
from brinell.web.responses import page
from brinell.web.site import ThisSite, trend_of

router = APIRouter()


@router.get("/setup")
def overview(request: Request, site: ThisSite) -> Response:
    points, machines, read_only = [], {}, False
    if site.database.exists():
        with site.reading() as store:
            listed = sorted(store.points(unlisted=True), key=lambda one: natural_order(one.point))
            points = [(one, store.description(one.point)) for one in listed]
            machines, read_only = store.machines(), store.read_only
    return page(request, "setup", points=points, machines=machines, read_only=read_only)


@router.get("/setup/point")
def point(request: Request, site: ThisSite, name: str = "", like: str = "") -> Response:
    """With no `name` it is a new point, which starts from the description of the point `like`."""
    trend, description, machines = None, None, {}
    if name or site.database.exists():
        with site.reading() as store:
            trend = trend_of(store, name) if name else None
            description, machines = store.description(name or like), store.machines()
    listed = dict(description.listed) if description and name else {}
    typed = (description.edited if name else description.cells) if description else {}
    columns = {field: column_of(field) for field in PointCells.model_fields}
    values = {field: typed.get(column, "") for field, column in columns.items()}
    return page(
        request,
        "point_form",
        point=trend,
        fields=PointCells.model_fields,
        values=values if name else values | {"pattern": "", "topic": ""},
        fallbacks={field: listed.pop(column, "") for field, column in columns.items()},
        other_cells={column: cell for column, cell in listed.items() if cell and column != "point"},
        machines=machines,
    )


@router.get("/setup/machine")
def machine(request: Request, site: ThisSite, name: str) -> Response:
    name, text = as_name(name), ""
    if site.database.exists():
        with site.reading() as store:
            known = {one.casefold(): (one, toml) for one, toml in store.machines().items()}
        name, text = known.get(name.casefold(), (name, ""))
    return page(request, "machine_form", name=name, text=text)


@router.get("/route")
def route(request: Request) -> Response:
    return page(request, "route")


@router.get("/docs")
def api_reference(request: Request) -> Response:
    return page(request, "api", spec=request.app.openapi(), address=str(request.base_url))

"""The web application, and the server that runs it."""

import socket
import ssl
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import Scope

from brinell.errors import BrinellError
from brinell.tls import load_certificate
from brinell.web import assets
from brinell.web.api import edits, files
from brinell.web.api import plant as plant_api
from brinell.web.api.answers import Refusal
from brinell.web.guard import Access, Guard
from brinell.web.pages import diagnose, figures, plant, setup, signing
from brinell.web.responses import refuse
from brinell.web.site import Site

_LAST_REQUESTS_S = 5


def create_app(site: Site) -> FastAPI:
    """Return the ASGI application. FastAPI's own docs pages are off, as they need a CDN."""
    app = FastAPI(
        title="brinell",
        version=version("brinell"),
        summary="A plant's machines, what people did about them, and the diagnosis of a recording.",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    app.add_middleware(Guard, access=site.access)
    for pages in (assets, diagnose, figures, plant, setup, signing):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", assets.scripts)
    # The guard checks the token. This only declares it in the OpenAPI document.
    bearer = [Depends(HTTPBearer(auto_error=False))] if site.access.token else []
    for api in (plant_api, edits, files):
        app.include_router(
            api.router, prefix="/api", dependencies=bearer, responses={"4XX": {"model": Refusal}}
        )
    app.exception_handler(HTTPException)(refuse)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return refuse(request, HTTPException(422, f"{faults} {_remedy(request)}"))

    async def unknown_path(scope: Scope, *_: object) -> None:
        raise HTTPException(404, f"There is nothing at this address. {_remedy(Request(scope))}")

    app.router.default = unknown_path

    @app.exception_handler(BrinellError)
    def unavailable(request: Request, error: BrinellError) -> Response:
        return refuse(request, HTTPException(503, str(error)))

    return app


def _remedy(request: Request) -> str:
    is_api = request.scope["path"].startswith("/api/")
    return "/docs lists what can be sent." if is_api else "Check that the address is complete."


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise BrinellError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port, or a --host "
            "that is an address of this computer."
        ) from error
    # Without this, the end of a response waits 40 ms for the client to acknowledge its start.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(site: Site) -> uvicorn.Server:
    """Return a server, to be run with `run(sockets=[listen(host, port)])`."""
    config = uvicorn.Config(
        create_app(site),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_LAST_REQUESTS_S,
    )
    config.load()
    config.ssl = _tls_context(site.access)
    return uvicorn.Server(config)


def _tls_context(access: Access) -> ssl.SSLContext | None:
    if not (access.cert_file or access.key_file):
        return None
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    load_certificate(tls, access.cert_file, access.key_file)
    return tls

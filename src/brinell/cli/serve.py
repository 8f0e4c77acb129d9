"""`brinell serve`."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from brinell.cli.console import log_with_times, note
from brinell.errors import require_extra


def serve(
    db: Path = Path("plant.db"),
    *,
    watch: Path | None = None,
    register: Path | None = None,
    catalogue: Path | None = None,
    notify: Annotated[
        tuple[str, ...], Parameter(env_var="BRINELL_NOTIFY", show_default=False)
    ] = (),
    host: str = "127.0.0.1",
    port: int = 8000,
    token: Annotated[str | None, Parameter(env_var="BRINELL_TOKEN")] = None,
    name: list[str] | None = None,
    cert_file: Path | None = None,
    key_file: Path | None = None,
    model: Path | None = None,
    max_upload_mb: float = 1000,
) -> None:
    """Open the workbench: the plant, its spectra and alarms, and the diagnosis of dropped files.

    For example: brinell serve plant.db --watch incoming --register register.csv

    Parameters
    ----------
    db
        The plant's database. It need not exist yet.
    watch
        A folder to follow, as `brinell watch` does. Files dropped on the page go there.
    register
        A table that describes each point. It is read again whenever it is saved.
    catalogue
        A table of your own bearings, for the register, the set-up pages and uploads.
    notify
        With --watch, send each alarm to this address, as `brinell watch` does. Repeatable.
    host
        The address to listen on. 0.0.0.0 lets other computers in, and needs a token.
    port
        The port to listen on; 0 takes any that is free.
    token
        A secret of 16 or more characters that every visitor must give.
    name
        A further host name that visitors or a proxy use for this server. Needs a token.
    cert_file
        A certificate, as a PEM file. With it the server speaks HTTPS.
    key_file
        The certificate's key, unless it is in the same file.
    model
        A model from `brinell train`, to judge uploaded files with.
    max_upload_mb
        The size of the largest upload.
    """
    needed = ("cachetools", "fastapi", "plotly", "python_multipart", "uvicorn")
    require_extra("monitor", *needed, feature="brinell serve")
    from brinell.io.inputs.spreadsheets import read_catalogue
    from brinell.monitor.service import watching
    from brinell.web.app import create_server, listen
    from brinell.web.guard import Access
    from brinell.web.site import Site

    if notify and not watch:
        note("This server sends no alarms, since it watches no folder. Add --watch FOLDER.")
        notify = ()
    bearings = read_catalogue(catalogue) if catalogue else ()
    access = Access(
        host=host,
        names=tuple(name or ()),
        token=token,
        max_upload_mb=max_upload_mb,
        cert_file=cert_file,
        key_file=key_file,
    )
    judge = None
    if model:
        from brinell.model.model import Model

        judge = Model.load(model)
    site = Site(db, access, judge, folder=watch, catalogue=bearings)
    server = create_server(site)
    log_with_times()
    watcher = (
        watching(db, watch, register=register, catalogue=bearings, notify=notify)
        if watch or register or bearings
        else nullcontext()
    )
    with listen(host, port) as listener, watcher, suppress(KeyboardInterrupt):
        note(
            f"{db} has {len(site.points()):,} points." if db.exists() else f"There is no {db} yet."
        )
        note(f"Open {access.address(listener.getsockname()[1])} in a browser. Ctrl+C stops.")
        server.run(sockets=[listener])

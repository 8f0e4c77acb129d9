"""Downloading files whose checksums are known."""

import logging
from collections.abc import Mapping
from pathlib import Path

from brinell.errors import BrinellError, require_extra
from brinell.learn.examples import Progress

# A server that is down fails every file, and there is no use in waiting for each.
_MOST_FAILURES = 3


def download_files(
    base_url: str,
    sha256s: Mapping[str, str],
    folder: Path,
    *,
    retries: int = 2,
    progress: Progress = lambda share: None,
) -> None:
    """Bring each named file into `folder`, unless it is there with the right checksum.

    A file takes its name only once it is whole and checked. One failure does not stop the rest.
    """
    require_extra("papers", "pooch", feature="Downloading")
    import pooch
    from requests import RequestException

    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(folder, base_url.rstrip("/") + "/", dict(sha256s), retry_if_failed=retries)
    failures = []
    for done, name in enumerate(sha256s, 1):
        try:
            store.fetch(name, downloader=pooch.HTTPDownloader(chunk_size=1 << 16))
        except RequestException as error:
            answer = error.response
            cause = "the connection failed" if answer is None else f"HTTP {answer.status_code}"
            failures.append(f"{name}: {cause}")
        except ValueError:
            failures.append(f"{name}: wrong checksum, so the server's file is not the official one")
        except OSError as error:
            raise BrinellError(
                f"Cannot write in {folder}: {error.strerror or error}. Choose another folder."
            ) from error
        if len(failures) == _MOST_FAILURES:
            break
        progress(done / len(sha256s))
    if failures:
        raise BrinellError(
            f"Could not download from {base_url} ({'; '.join(failures)}). Finished files are kept: "
            "try again, or name another server.",
            needs=("mirror",),
        )

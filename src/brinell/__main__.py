"""The start of the `brinell` command, and of `python -m brinell`."""

import os
import sys


def main() -> None:
    # Networks train fastest with one XLA thread a core: see learn/networks/compiling.py.
    os.environ.setdefault("PJRT_NPROC", "1")
    try:
        # Imported here, so that Ctrl-C is quiet from the first moment.
        from brinell.cli.app import run

        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()

"""The `brinell` command. Each subcommand is imported only when it runs."""

import io
import sys

from cyclopts import App, CycloptsError, CycloptsPanel, MissingArgumentError, Parameter

from brinell.cli.console import fail
from brinell.errors import BrinellError, explaining_absent_libraries
from brinell.process import dedicate_to_batches, importing_for_good

COMMANDS = {
    "demo": "Try brinell on simulated machines.",
    "diagnose": "Say what is wrong with a machine, how badly, and what to do.",
    "info": "Show what was understood of a file, and what is missing.",
    "train": "Learn a model from labelled recordings.",
    "evaluate": "Score a model on labelled recordings.",
    "adapt": "Fit a model to a new load, speed or sensor.",
    "compare": "Compare methods on your own recordings.",
    "features": "Write a table of features.",
    "trend": "Follow measuring points through time and raise alarms.",
    "watch": "Follow a folder or an MQTT feed, live.",
    "serve": "Show the plant in a web page.",
    "simulate": "Write a simulated recording.",
    "fetch": "Download a public data set.",
    "reproduce": "Measure the papers' results beside the published ones.",
}
_BATCH_COMMANDS = ("diagnose", "features", "trend")


def _explain(error: CycloptsError) -> object:
    """Cyclopts says that a parameter "requires an argument" also when it was left out."""
    if type(error) is MissingArgumentError and error.argument and not error.keyword:
        wanted = f"{error.argument.names[-1]} {error.argument.parameter.metavar or ''}".strip()
        command = " ".join(("brinell", *(error.command_chain or ())))
        error = CycloptsError(msg=f"{wanted} is missing. Add it; see {command} --help.")
    return CycloptsPanel(error)


app = App(
    name="brinell",
    help="Read a rotating machine's vibration and say what is wrong and how badly: "
    "bearings, gears, belts, pumps, motors, unbalance and misalignment.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    error_formatter=_explain,
)
for position, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"brinell.cli.{name}:{name}", name=name, help=summary, sort_key=position)


def run() -> None:
    """Run a command, turning what the user can remedy into a message and a failing status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe in a legacy code page must not crash on a unit or a file name.
            stream.reconfigure(errors="replace")
    try:
        for name in COMMANDS.keys() & sys.argv[1:2]:
            if name in _BATCH_COMMANDS:
                dedicate_to_batches()
            with importing_for_good():
                app[name].help = None  # Its own page shows its docstring, with the example.
        with explaining_absent_libraries():
            app()
    except BrinellError as error:
        fail(str(error), error.needs)
        sys.exit(1)
    except BrokenPipeError:
        sys.exit(1)

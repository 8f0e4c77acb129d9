"""`brinell adapt`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from brinell.cli.console import Seed, emit_json
from brinell.cli.models import load_for, load_model
from brinell.cli.options import MachineOptions, ReadOptions, stated_by
from brinell.files import check_output
from brinell.learn import adaptation


def adapt(
    model: Path,
    inputs: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o", metavar="FILE.onnx")],
    label: str | None = None,
    seed: Seed = 0,
    reading: ReadOptions | None = None,
    machine: MachineOptions | None = None,
    json: bool = False,
) -> None:
    """Fit a model to a new load, speed or sensor. What cannot be improved safely is left alone.

    Parameters
    ----------
    model
        A model file from `brinell train`. It is not changed.
    inputs
        Recordings from the new setting, of any mix of classes. Labels are optional.
    output
        The model file to write, ending in .onnx.
    label
        One label for all the recordings, such as healthy.
    seed
        The same seed and recordings give the same model.
    json
        Write one line of JSON.
    """
    check_output(output, ".onnx", inputs=[model, *inputs])
    source = load_model(model, inputs, command="adapt")
    recordings = load_for(source, inputs, stated_by(reading, machine) | {"label": label})
    result = adaptation.adapt(source, recordings, seed=seed)
    result.model.save(output)
    if json:
        emit_json(vars(result) | {"model": str(output)})
    else:
        print(f"{result.summary}\nWrote {output}.")

"""`brinell simulate`."""

from pathlib import Path
from typing import Annotated, cast

from cyclopts import Parameter

from brinell.cli.console import Seed, note
from brinell.cli.options import parse_options
from brinell.errors import BrinellError
from brinell.io.parse.numbers import parse_rpm
from brinell.machine.drivetrain import Machine, Shaft
from brinell.simulation import machine
from brinell.simulation.drivetrain import MACHINE_FAULTS, MachineFault, simulate_machine
from brinell.simulation.wav import is_simulated, write_wav


def simulate(
    fault: machine.Fault | MachineFault = "healthy",
    *,
    output: Annotated[Path, Parameter(name=("--output", "-o"), metavar="FILE.wav")],
    machine_file: Annotated[Path | None, Parameter(name="--machine", metavar="FILE.toml")] = None,
    shaft: str | None = None,
    rpm: str | None = None,
    rate: int = 25_600,
    duration: float = 2.0,
    bearing: str | None = None,
    orders: str | None = None,
    severity: float = 1.0,
    load: float = 1.0,
    drift: float = 0.0,
    machine_seed: Seed = 0,
    seed: Seed = 0,
) -> None:
    """Write a simulated recording of acceleration, in g.

    For example: brinell simulate outer -o pump.wav --rpm 1480 --bearing 6205

    Parameters
    ----------
    fault
        The damaged part of the bearing, or a fault of the machine.
    output
        The WAV file to write.
    machine_file
        A file that describes the machine, with its speed and its bearings.
    shaft
        The machine's shaft that has the fault. The default is the first that can have it.
    rpm
        Shaft speed in turns a minute. The default is 1480.
    rate
        Sample rate in Hz.
    duration
        Length in seconds.
    bearing
        Bearing designation. The default is a 6205.
    orders
        Fault orders BPFO,BPFI,BSF,FTF, in place of a designation.
    severity
        Size of the impacts: 1 is plain to see, and 0.03 is lost in the noise.
    load
        Load, relative to normal running.
    drift
        The share by which the speed rises from start to end.
    machine_seed
        Picks the machine's resonances.
    seed
        Picks the noise and the timing of the impacts.
    """
    if output.suffix.lower() != ".wav":
        raise BrinellError(f"The output is a WAV file. Name it {output.stem or 'pump'}.wav.")
    if output.exists() and not is_simulated(output):
        raise BrinellError(
            f"{output} exists and was not simulated, so it was left alone. Choose another name."
        )
    if machine_file and (rpm or bearing or orders):
        raise BrinellError("The machine's file gives the speed and bearings. Change them there.")
    facts = parse_options({"bearing": bearing or "", "orders": orders or ""})
    mounted, speed_rpm = facts.get("bearing", machine.BEARING_6205), parse_rpm(rpm or "1480")
    common = {"rate_hz": rate, "duration_s": duration, "severity": severity, "drift": drift}
    if machine_file or fault in MACHINE_FAULTS:
        if load != 1 or machine_seed:
            raise BrinellError("--load and --machine-seed are only for a bearing on its own.")
        described = (
            Machine.load(machine_file)
            if machine_file
            else Machine(shafts=[Shaft(rpm=speed_rpm, bearings=[mounted])])
        )
        named = None if fault == "healthy" else fault
        recording = simulate_machine(described, named, shaft=shaft, seed=seed, **common)
    else:
        recording = machine.simulate(
            cast(machine.Fault, fault),
            rpm=speed_rpm,
            bearing=mounted,
            load=load,
            machine_seed=machine_seed,
            seed=seed,
            **common,
        )
    write_wav(recording, output)
    length = f"{duration:g} s at {recording.rpm:g} rpm"
    note(f"Wrote {output}: a simulated {fault} recording, {length}, in g.")

"""The true speeds of shafts that no teeth lock to the first one."""

from dataclasses import replace

from brinell.machine.drivetrain import Machine
from brinell.physics.sources.belt import SLIP
from brinell.physics.spectra.envelopes import Spectra
from brinell.physics.speed.shaft import Speed, candidate_speeds


def as_it_turns(machine: Machine, spectra: Spectra, first_hz: float) -> Machine:
    """Return the machine with each belt's ratio, and each stated speed, as the signal shows it."""
    for place, shaft in enumerate(machine.shafts):
        if not shaft.driven_by or shaft.gears or not (shaft.pulleys_mm or shaft.rpm):
            continue
        nominal_hz = first_hz * machine.speed_ratio(shaft.name)
        shown = candidate_speeds(spectra, Speed.around(nominal_hz, SLIP, "stated"))[0]
        scale = shown.hz / nominal_hz
        if shaft.pulleys_mm:
            # Neither pulley grows, so that the belt still fits around them.
            driver_mm, driven_mm = shaft.pulleys_mm
            pulleys_mm = driver_mm * min(scale, 1), driven_mm / max(scale, 1)
            turning = replace(shaft, pulleys_mm=pulleys_mm, rpm=None)
        else:
            turning = replace(shaft, rpm=scale * (shaft.rpm or 0))
        shafts = [
            replace(one, rpm=None) if one.gears or one.pulleys_mm else one for one in machine.shafts
        ]
        machine = replace(machine, shafts=[*shafts[:place], turning, *shafts[place + 1 :]])
    return machine

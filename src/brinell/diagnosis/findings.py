"""What is wrong with a measurement rather than the machine, put into plain words."""

from collections.abc import Iterator

from brinell.diagnosis.result import Finding
from brinell.physics.condition.levels import Levels
from brinell.physics.condition.sensor import Sensor
from brinell.physics.condition.steadiness import Surge
from brinell.physics.sources.logger import Glitch
from brinell.recording import Measurement, Recording
from brinell.units import plain

_LEAST_DROPOUT_SHARE = 0.02


def sensor_findings(recording: Recording, sensor: Sensor, levels: Levels) -> Iterator[Finding]:
    if sensor.state == "dead":
        yield Finding(
            kind="dead_channel",
            urgency="check",
            title="Dead channel",
            why=f"The signal is flat: every sample is {recording.samples[0]:g}.",
            advice="Check the sensor, its cable and its power, and that this is the right channel.",
        )
    if sensor.state == "stopped":
        yield Finding(
            kind="stopped",
            urgency="check",
            title="Machine stopped",
            why="Its speed is given as 0 rpm."
            if recording.rpm == 0
            else f"The signal, {with_unit(levels.rms, levels.unit)} RMS, is no more than the noise "
            "of a sensor at rest.",
            advice="Measure while the machine runs. If it was running, check the sensor's "
            "mounting, its cable, its range and the unit.",
        )
    if sensor.state == "humming":
        yield Finding(
            kind="hum",
            urgency="check",
            title="Only mains hum",
            why="Most of the signal is the mains' hum, and it shows no tone of a machine.",
            advice="Check the sensor's cable, plug and power, and that the machine is running.",
        )
    if sensor.clipped_share:
        yield Finding(
            kind="clipping",
            urgency="check",
            title="Clipped signal",
            why=f"{plain(100 * sensor.clipped_share, 2)}% of the samples sit at the end of the "
            "range, so the levels read too low and impacts are cut off.",
            advice="Lower the gain or use a less sensitive sensor, and measure again.",
        )
    if sensor.dropout_share >= _LEAST_DROPOUT_SHARE:
        yield Finding(
            kind="dropout",
            urgency="check",
            title="Signal drops out",
            why=f"The signal is frozen for {sensor.dropout_share:.0%} of the time.",
            advice="Check the cable and the logger, and measure again.",
        )
    if sensor.is_drifting:
        yield drift_finding(levels)


def drift_finding(levels: Levels) -> Finding:
    return Finding(
        kind="ski_slope",
        urgency="check",
        title="The sensor drifts",
        why=f"Its offset swings slowly, which reads as {plain(levels.velocity_mm_s or 0)} mm/s. "
        "No machine moves like that, so only the velocity's tones were judged.",
        advice="Fix the sensor and its cable firmly, let it settle, and measure again. A blow, "
        "an overload or a change of temperature also makes it drift.",
    )


def surge_finding(surge: Surge) -> Finding:
    when = f"At {plain(surge.at_s, 2)} s"
    over_usual = f"{plain(surge.ratio, 2)} times that of the quieter parts"
    return Finding(
        kind="unsteady",
        urgency="watch" if surge.velocity_mm_s else "check",
        title="The vibration is not steady",
        why=f"{when} the velocity reaches {plain(surge.velocity_mm_s, 2)} mm/s, {over_usual}."
        if surge.velocity_mm_s
        else f"{when} the level is {over_usual}, so the averages say little.",
        advice="Measure again in steady running, with the sensor fixed firmly. If the machine "
        "was not started, stopped or knocked, look for what changed at that moment.",
    )


def glitch_finding(glitch: Glitch, unit: str | None) -> Finding:
    size = with_unit(glitch.size, unit)
    times = "once" if glitch.count == 1 else f"{glitch.count} times, first"
    when = f"{times} at {plain(glitch.first_s)} s"
    what = {
        "sentinel": f"The impossible value {size} occurs {when}.",
        "spike": f"A single sample leaps by up to {size} with no ringing, {when}.",
        "step": f"The signal's offset steps by up to {size}, {when}.",
        "buffer_value": f"One sample in every {glitch.period_samples} is wrong.",
        "buffer_jump": f"The signal jumps after every {glitch.period_samples} samples, as it does "
        "when samples are lost between buffers.",
    }[glitch.kind]
    return Finding(
        kind="glitch",
        urgency="ok" if glitch.is_slight else "check",
        title="Glitch in the recording",
        why=f"{what} No vibration does that, so it was left out of the levels and the analysis.",
        advice="Check the sensor's cable and its power supply, and measure again."
        if glitch.kind in ("spike", "step")
        else "Check the logger and its export, and measure again.",
    )


def omission_findings(recording: Measurement) -> Iterator[Finding]:
    for note in recording.notes:
        if note.is_omission:
            yield Finding(
                kind="omission",
                urgency="check",
                title="The file leaves a doubt",
                why=note.text,
                advice="Check the file and what was stated about it, or export it again.",
            )


def with_unit(value: float, unit: str | None) -> str:
    return f"{plain(value)} {unit or ''}".rstrip()

"""What each symptom of a machine is called, why it is believed, and what to do about it."""

from typing import NamedTuple


class Words(NamedTuple):
    """`why` may use {lines}, {size}, {hz} and {shaft}. `cause` ends "Most of it is ..."."""

    kind: str
    title: str
    cause: str
    why: str
    advice: str
    needs: tuple[str, ...] = ()


_DESCRIBE = ("machine_file",)
POWER_OFF_TEST = (
    "To tell them apart, cut the power while you measure: an electrical line vanishes at once, "
    "and a mechanical one runs down with the speed."
)
LONGER_RECORD_TEST = "A longer recording, or one at another speed, may tell them apart."

WORDS = {
    "unbalance": Words(
        "unbalance",
        "Possible unbalance",
        "1× of {shaft}, as from unbalance",
        "{lines}, with little at its harmonics.",
        "Look for build-up, wear or a lost weight on the rotor, then check its balance. A bent "
        "shaft or a resonance looks the same: a bent shaft also shakes along its axis, and a "
        "resonance fades when the speed changes by a tenth.",
    ),
    "axial_1x": Words(
        "misalignment",
        "Possible misalignment",
        "1× of {shaft} along its axis, as from misalignment",
        "{lines}, along the axis, where unbalance hardly acts.",
        "Check the angle of the coupling or the pulleys. A bent shaft or an unbalanced overhung "
        "rotor looks the same; misalignment moves the two sides of a coupling in opposite phase.",
    ),
    "misalignment": Words(
        "misalignment",
        "Possible misalignment",
        "the first harmonics of {shaft}, as from misalignment",
        "{lines}.",
        "Check the coupling's alignment, and for a soft foot. Measure along the axis too: "
        "misalignment is strong there, and looseness is not.",
    ),
    "looseness": Words(
        "looseness",
        "Possible looseness",
        "a long series of harmonics of {shaft}, as from looseness",
        "{lines}.",
        "Check the holding-down bolts, the base, and the bearing's fit in its housing. A rub "
        "looks the same, and leaves marks or heat at a seal.",
    ),
    "half_order": Words(
        "looseness",
        "Possible looseness or rub",
        "a half order of {shaft}, as from a rub",
        "{lines}.",
        "Look for a rub at a seal, and for a bearing that is loose in its housing.",
    ),
    "whirl": Words(
        "oil_whirl",
        "Possible oil whirl",
        "a line just under half the shaft's speed, as from oil whirl",
        "{lines}.",
        "If the shaft runs in plain bearings, check their clearance, load and oil soon, since "
        "whirl can grow quickly. If it does not, look for a belt or a slower shaft, and describe "
        "the machine.",
        _DESCRIBE,
    ),
    "sway": Words(
        "sway",
        "Heavy vibration at low frequencies",
        "",
        "There is {size} mm/s between 2 and 10 Hz, which the standard's band leaves out.",
        "Check the base, its springs and the pipes, and look for surge or stall in a fan or pump. "
        "Vibration that stays when this machine stops comes through the floor.",
    ),
    "few_turns": Words(
        "too_short",
        "Too short to show a damaged tooth",
        "",
        "The recording holds too few turns of {shaft} to rule out a damaged tooth on its gear.",
        "Record for longer, so that this shaft turns 16 times or more.",
    ),
    "knock": Words(
        "looseness",
        "A knock in each turn",
        "",
        "Averaged over the turns of {shaft}, the vibration is {size} times as powerful at one "
        "angle as at the others.",
        "Look for a loose fit or key, a rub, or a damaged coupling. If this shaft carries a gear, "
        "a damaged tooth does the same: inspect the teeth.",
    ),
    "rattle": Words(
        "looseness",
        "Impacts in step with the shaft",
        "",
        "Strong impacts repeat at {hz} Hz, in step with {shaft} and not with a bearing.",
        "Look for a loose fit or key, a rub, a worn coupling, or damaged teeth on a gear. If "
        "pistons or a cam make these impacts, describe the machine and they will count as normal.",
    ),
    "belt_rattle": Words(
        "belt",
        "Damaged belt",
        "",
        "Strong impacts repeat at {hz} Hz, in step with the belt.",
        "Inspect the belt for cracks, lumps or a bad joint, and that it clears its guard.",
    ),
    "tooth": Words(
        "gear_tooth",
        "Damaged gear tooth",
        "",
        "Averaged over the turns of {shaft}, the vibration is {size} times as powerful at one "
        "angle as at the others. No other shaft keeps time with that knock as well.",
        "Inspect the teeth of the gears on that shaft for a crack, a chip or a dent, and look for "
        "metal in the oil. A loose key or a rub also knocks once in each turn.",
    ),
    "likely_tooth": Words(
        "gear_tooth",
        "Possible damaged gear tooth",
        "",
        "Averaged over the turns of {shaft}, the vibration is {size} times as powerful at one "
        "angle as at the others, and a high whole order looks like a gear's mesh.",
        "If this shaft carries a gear, inspect its teeth. If not, look for a loose fit or a rub. "
        "Describe the machine to have its other shafts checked too.",
        _DESCRIBE,
    ),
    "sidebands": Words(
        "gear_mesh",
        "Raised gear-mesh sidebands",
        "the gear mesh and its sidebands",
        "The mesh at {hz} Hz swells once in each turn of {shaft}, with {size} mm/s in its first "
        "sidebands. In all, {lines}.",
        "Check the gears on that shaft for runout, a bent shaft and uneven wear. Compare "
        "measurements at the same load.",
    ),
    "mesh": Words(
        "gear_mesh",
        "High gear-mesh vibration",
        "the gear mesh",
        "{lines}.",
        "Check the gears' alignment, backlash, wear and oil. High load or a resonance looks the "
        "same: wear stays when the load and speed change.",
    ),
    "mesh_order": Words(
        "gear_mesh",
        "Possible gear-mesh vibration",
        "{size}× of {shaft}, as from a gear with {size} teeth",
        "{lines}. A gear with {size} teeth would make that, and so would as many blades or rotor "
        "bars.",
        "Count the teeth or blades on this shaft, and describe the machine. If it is a gear, "
        "check its alignment, backlash and wear.",
        _DESCRIBE,
    ),
    "vane_pass": Words(
        "vane_pass",
        "High vane-pass vibration",
        "the vane pass",
        "{lines}.",
        "Check that it runs near its best flow, then look for a blocked inlet, a damaged vane or "
        "an uneven gap to the casing. A resonance of a pipe or duct looks the same: it follows "
        "the speed, and not the flow.",
    ),
    "vane_order": Words(
        "vane_pass",
        "Possible vane-pass vibration",
        "{size}× of {shaft}, as from {size} vanes or blades",
        "{lines}. A rotor with {size} vanes, blades or pistons would make that, and so would a "
        "coupling with as many jaws.",
        "Count the vanes or jaws on this shaft, and describe the machine. If it is a pump or fan, "
        "check its flow, its inlet and the gap to the casing.",
        _DESCRIBE,
    ),
    "belt": Words(
        "belt",
        "Worn or loose belt",
        "the belt's harmonics",
        "{lines}.",
        "Inspect the belt for cracks and lumps, and check its tension and the pulleys' alignment. "
        "Replace the belts of one drive as a set.",
    ),
    "belt_knock": Words(
        "belt",
        "Damaged belt",
        "",
        "Averaged over the turns of the belt, at {hz} Hz, the vibration is {size} times as "
        "powerful at one place as at the others.",
        "Inspect the belt for a crack, a lump or a bad joint, and that it clears its guard.",
    ),
    "twice_line": Words(
        "electrical",
        "Electrical vibration",
        "twice the line frequency, from the motor's magnetic pull",
        "{lines}.",
        "Check the supply's phases for balance and loose connections, and the motor for a soft "
        "foot or an uneven air gap. The line vanishes at once when the power is cut.",
    ),
    "pole_pass": Words(
        "rotor_bars",
        "Possible broken rotor bars",
        "pole-pass sidebands",
        "The shaft's harmonics swell at the motor's pole-pass frequency, {size} Hz: {lines}.",
        "Measure the motor's current under load, and look for the same sidebands around the line "
        "frequency. An eccentric rotor looks the same in vibration, and so does a load that "
        "swings at that rate.",
    ),
    "bar_pass": Words(
        "rotor_bars",
        "Possible loose rotor bars",
        "the rotor bar pass",
        "{lines}.",
        "Measure the motor's current under load, and check the air gap. Some motors are always "
        "loud at this line, so compare it over time.",
    ),
    "friction": Words(
        "friction",
        "Friction noise",
        "",
        "There is {size} g of broadband noise above 1 kHz, far more than a sound machine makes.",
        "The cause is poor lubrication or, in a pump, cavitation. To tell them apart, lubricate "
        "the bearing while you measure: its noise falls within a minute, whereas cavitation "
        "follows the flow and the inlet pressure. If neither changes it, the bearing may be worn "
        "all round.",
    ),
    "heavy_knock": Words(
        "impacts",
        "Heavy impacts",
        "",
        "Impacts of up to {size} g repeat at {hz} Hz, in step with the machine.",
        "Look for a vane that strikes the casing, or for teeth that are worn or run dry. Pistons "
        "and cams may strike so hard when they are sound, so follow such a machine over time.",
    ),
    "mains_knock": Words(
        "electrical",
        "Heavy impacts in step with the mains",
        "",
        "Impacts of up to {size} g repeat at {hz} Hz, which is the mains' rate.",
        "Lift the sensor off the machine. If they stay, its cable picks them up. If they go, look "
        "for loose laminations or windings in the motor.",
    ),
    "loud": Words(
        "acceleration",
        "High acceleration",
        "",
        "Beside the machine's known lines, there is {size} g RMS of high-frequency vibration.",
        "Check the lubrication, and listen for a squealing seal, a leak or cavitation. If the "
        "machine has gears, describe it. A sensor that rings at its own resonance looks the same.",
        _DESCRIBE,
    ),
    "hum": Words(
        "hum",
        "Mains hum",
        "mains hum, which may not be vibration at all",
        "{lines}.",
        "Check the sensor's cable, shield and earth. A two-pole motor nearby looks the same, but "
        "hum stays when the sensor is lifted off the machine.",
    ),
    "bearing_tones": Words(
        "tone",
        "Strong tone at a bearing's rate",
        "the bearing's tones",
        "{lines}.",
        "Check the bearing's temperature, noise and play. If they are normal, look for another "
        "source at this frequency.",
    ),
    "tone": Words(
        "tone",
        "Unexplained tone",
        "an unexplained tone at {hz} Hz",
        "{lines}. No known part of this machine makes that frequency.",
        "Check the stated speed, and describe the machine's other shafts, belts and gears. A tone "
        "that stays when this machine stops comes from a neighbour, and one that stays put as the "
        "speed changes is a resonance.",
        _DESCRIBE,
    ),
    "whine": Words(
        "tone",
        "Unexplained tone",
        "",
        "A tone of {size} g at {hz} Hz is most of the vibration, and no known part of this "
        "machine makes that frequency.",
        "Describe the machine's gears. A tone that stays put as the speed changes is a drive's "
        "switching, a squealing seal or a resonance.",
        _DESCRIBE,
    ),
    "no_speed": Words(
        "tone",
        "Strong tone",
        "a tone at {hz} Hz",
        "{lines}.",
        "Give the shaft's speed, so that this tone can be named.",
        ("rpm",),
    ),
    "named": Words(
        "machine_line",
        "High machine line",
        "the line that you named {shaft}",
        "{lines}.",
        "Inspect the part that makes this line.",
    ),
}

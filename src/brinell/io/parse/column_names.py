"""What a column's name and unit suggest. The patterns match words as `key_of` gives them."""

import re

from brinell.io.parse.text import as_name, key_of, tidy
from brinell.units import AMPLITUDE, Unit, find_unit


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{'|'.join(words.split())})(?:_|$)")


TIME = _any_word(
    r"t ts tt times? \w*timestamps? datetime date clock elapsed epoch uptime millis micros "
    r"\w*zeit\w* temps tiempo tempo tijd tid czas \w*时间\w* s secs? ms us ns [mu]sec \w*seconds?"
)
FREQUENCY = _any_word(r"f freqs? frequenc(?:y|ies) frequenz 频率 k?hz cpm orders?")
INDEX = _any_word(r"index idx n no nr num number rows? samples? counter id seq sequence 序号")
TACHOMETER = _any_word(r"tach\w* key_?phas\w* kph encoder pulses? once_per_rev 键相")
_RPM = r"rpm (?:r|1|u|tr|rev)_min"
RPM = _any_word(f"{_RPM} cpm min_1")
SPEED = _any_word(rf"{_RPM} speed drehzahl \w*转速\w*")
VIBRATION = _any_word(
    r"acc\w* vib\w* vel velocity \w*加速度\w* \w*振动\w* beschl\w* (?:ac?|gf)?[xyz] horiz\w* "
    r"vert\w* axial radial"
)
CHANNEL = _any_word(r"ch chan channel kanal ai sensor axis bearing")
ACCELERATION = _any_word(r"acc\w* (?:ac?|gf)_?[xyz] ^[xyz]")
# These three match a whole name.
SENSOR = re.compile(
    r"(sensor|ch|chan|channel|[ck]anal|axis|achse|direction|(meas\w*)?point|mess(stelle|punkt)|lager"
    r"|bearing|location|position|device|tag|variable|name|capteur|voie|通道|测点)"
    r"(_?(id|name|no|nr|number|type))?"
)
# What an inertial sensor logs beside acceleration. Alone, gx may be acceleration in g.
INERTIAL = re.compile(
    r"(?:.*_)?(?:[gmwq]|grav(?:ity)?|rot(?:ation)?(?:_rate)?|orientation|euler|quat\w*?)_?[wxyz]"
    r"(?:_\d+|_raw)?|(?:quat\w*?_)?q_?[0-3]|roll|pitch|yaw|heading|azimuth"
)
MAGNETIC_FIELD = re.compile(r"[bh]_?[xyz]")  # Without a gyroscope beside it, it is sensor B.
SOUND = _any_word(r"mic microphone mikro\w* sound")
OTHER_QUANTITY = _any_word(
    r"te?mp temperat\w+ \w*温度\w* current \w*电流\w* amps torque force pressure humidity "
    r"v?batt?(?:ery)?v? rssi latitude longitude comment strom ^i(?:_?[abcuvw123])?$"
)
ROTATION = _any_word(
    r"gyro\w* gyr?[xyz] gyr magnet\w* magn?_?[xyz] compass ang angle\w* angular ang(?:vel)?[xyz] "
    r"angvel tilt dq quat\w* euler \w*winkel\w* \w*四元数\w* m?dps "
    r"(?:deg|rad)_s(?:ec)? ut gauss \w*角速度\w* \w*角度\w* \w*磁场\w*"
)
# These count only for values that are never negative: "no_load" may name a signal by its state.
SPECTRUM = _any_word(r"psd asd fft spectrum spektrum 频谱")
ENVELOPE = _any_word(r"env envelop\w* demod\w* ge peak_?vue h(?:ü|ue)llkurve\w* \w*包络\w*")
LEVEL = _any_word(r"[adgv]?(?:rms|eff|peak|pk|pp) p_p p_2_p overall crest kurtosis 有效值 峰值")
MAGNITUDE = _any_word(r"abs absolute mag magnitude resultant norm total tgf ^at$")
STATE = _any_word(r"load labels? class target fault status state flags? quality flow power id")

AXIS_UNIT = re.compile(
    r"[mμun]?s(ecs?)?|(milli|micro|nano)?seconds?|sek|min|(?-i:h)|[毫微]?秒|[rc]pm|t?[ru1]/min"
    r"|[km]?(hz|sa?/s|sps)|orders?|sequence",
    re.IGNORECASE,
)
OTHER_UNIT = re.compile(
    r"°.*|deg.*|[cfk%]|[mk]?[anw]|newtons?|n.?m|[km]?pa|m?bar|psi|lbf?s?|kg|m?l|m?dps|m?rad(/.*)?"
    r"|[av]?db.*|\S+ ?/[√ sqrt(]*hz\)?|[mμun]t|m?gauss|lux",
    re.IGNORECASE,
)
# A spectrum's lines may be squared, or be a density: g², (m/s²)²/Hz, µg/√Hz.
DENSITY = re.compile(r"\s*/\s*(?P<root>√|sqrt|rt|root)?[ (]*hz\)?$", re.IGNORECASE)
SQUARED = re.compile(r"(?:\((.+)\)|(.+?))(?:\^|\*\*)?[2²]")
_BRACKETED_UNIT = re.compile(r"(.*?)[\[(\uff08]((?:[^\[\]()]|\([^()]*\))*)[\])\uff09]")
_TRAILING_UNIT = re.compile(
    r"(?:[\s_/,]|^)(?<!mV/)(?<!pC/)(?<!LSB/)"  # A sensitivity is no unit of the values.
    r"(m?m[/_ ]s(?:\^?2|²)?|mps2|in[/_]s|ips|m?g|mv|volts?|counts|(?<=/)V|(?<=in )V)$",
    re.IGNORECASE,
)


def is_unit(text: str) -> bool:
    """Tell whether `text` is a unit of vibration, or of something that is logged beside it."""
    is_other = any(pattern.fullmatch(tidy(text)) for pattern in (AXIS_UNIT, OTHER_UNIT))
    return bool(is_other or find_unit(text) or spectral_unit(text)[0])


def is_motion(unit: str | None) -> bool:
    """Tell a unit of acceleration or velocity. A length may as well be a position."""
    known = find_unit(unit)
    return known is not None and known.quantity in ("acceleration", "velocity")


def spectral_unit(text: str) -> tuple[Unit | None, bool, bool]:
    """Return the unit behind a spectrum's, whether that is squared, and whether it is a density.

    >>> [spectral_unit(text)[1:] for text in ("m/s^2", "(m/s^2)^2/Hz", "g/√Hz")]
    [(False, False), (True, True), (False, True)]
    """
    bare = AMPLITUDE.sub("", DENSITY.sub("", text[:100].strip()))
    is_density = bool(DENSITY.search(text[:100]))
    if unit := find_unit("g" if bare == "gE" else bare):  # gE is enveloped acceleration.
        return unit, False, is_density
    squared = SQUARED.fullmatch(bare)
    return find_unit(squared and (squared[1] or squared[2])), bool(squared), is_density


def telling_words(name: str) -> str:
    """Return the part of a dotted name that says what it holds. Those before it say where.

    >>> telling_words("load2.Accel.data.1"), telling_words("pump.x"), telling_words("gyro.x")
    ('accel', 'x', 'gyro_x')
    """
    parts = [key_of(part) for part in name.split(".")]
    parts = [part for part in parts if part.strip("0123456789") not in ("", "data", "values")]
    both = "_".join(parts[-2:])
    is_axis = parts[-1:] in (["x"], ["y"], ["z"])
    return both if is_axis and ROTATION.search(both) else "".join(parts[-1:])


def split_header(header: str) -> tuple[str, str | None]:
    """Return a column's name and its unit.

    >>> split_header("Accel X [m/s²]"), split_header("accel_x_g"), split_header("Ch 1 (front)")
    (('Accel X', 'm/s²'), ('accel_x_g', 'g'), ('Ch 1 (front)', None))
    """
    header = as_name(header[:300])
    for bare in (header, AMPLITUDE.sub("", header)):
        if (bracketed := _BRACKETED_UNIT.fullmatch(bare)) and is_unit(bracketed[2]):
            return bracketed[1].strip(" _/") or header, bracketed[2].strip()
    trailing = _TRAILING_UNIT.search(bare)
    unit = find_unit(re.sub("[_ ]", "/", trailing[1])) if trailing else None
    return header, unit.name if unit else None

from dataclasses import astuple
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

from brinell.errors import BrinellError
from brinell.io.parse.dates import parse_time, time_in_name
from brinell.io.parse.facts import parse_facts
from brinell.machine.drivetrain import MachineLine
from brinell.machine.geometry import Bearing, Geometry

MOMENT = datetime(2024, 1, 31, 14, 5)
ORDERS = dict(
    zip(
        ("bpfo", "bpfi", "bsf", "ftf"),
        astuple(Bearing.from_geometry(Geometry(9, 7.94, 39.04))),
        strict=False,
    )
)


@pytest.mark.parametrize(
    ("cells", "facts"),
    [
        ({"Limits (mm/s)": "2,3; 4,5; 7,1"}, {"limits_mm_s": (2.3, 4.5, 7.1)}),
        ({"limits_mm_s": "2/4/7 mm/s"}, {"limits_mm_s": (2, 4, 7)}),
        ({"rate": "25.6k"}, {"rate_hz": 25_600}),
        ({"Fs [Hz]": "48828.125"}, {"rate_hz": 48_828.125}),
        ({"rate_hz": "12 000"}, {"rate_hz": 12_000}),
        ({"Speed (rpm)": "1 480"}, {"rpm": 1480}),
        ({"Speed (rpm)": "1,480"}, {"rpm": 1480}),
        ({"rpm": "2.1250", "rate": "833.333"}, {"rpm": 2.125, "rate_hz": 833.333}),
        ({"rpm": "2,125 Hz", "rate": "25.600"}, {"rpm": 127.5, "rate_hz": 25_600}),
        ({"rpm": "900-1.500"}, {"rpm_range": (900, 1500)}),
        ({"rpm": "600.000"}, {"rpm": 600}),
        ({"rpm": "900 – 1500 rpm"}, {"rpm_range": (900, 1500)}),
        ({"rpm_range": "15..25 Hz"}, {"rpm_range": (900, 1500)}),
        ({"rpm_range": "900,1500"}, {"rpm_range": (900, 1500)}),
        ({"rpm": "n/a", "label": "None"}, {"label": "None"}),
        ({"Machine Class": "Medium Rigid"}, {"machine_class": "medium-rigid"}),
        (
            {"lines": "gear mesh=23; vanes: 5x"},
            {"lines": (MachineLine("gear mesh", 23), MachineLine("vanes", 5))},
        ),
    ],
)
def test_facts_as_typed(cells, facts):
    assert parse_facts(cells) == facts


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"rpm": "12,000"}, "Write 12 or 12000"),
        ({"rpm": "2.125"}, "Write 2.1250 or 2125"),
        ({"rpm": "1.480 rpm"}, "Write 1.48 or 1480"),
        ({"rpm_range": "1.200-1.500"}, "Write 1.2 or 1200"),
        ({"rate_hz": "1e999"}, "not a number"),
        ({"bpfo": "107 Hz", "bpfi": "162 Hz"}, "multiples of shaft speed"),
        ({"bpfo": "3.585"}, "at least bpfo and the larger bpfi"),
        ({"orders": "5.415,3.585"}, "the larger bpfi"),
        ({"orders": "5.415,3.585,2.357,0.398"}, "swapped"),
        ({"geometry": "7.94,39.04,9"}, "7.94 rolling elements"),
        ({"unit": "gg"}, "Do you mean g"),
        ({"direction": "north"}, "horizontal, vertical"),
        ({"lines": "23"}, "a name and a multiple"),
        ({"sensitivity": "100 g"}, "100 mV/g"),
        ({"time": "14:05"}, "not a date"),
    ],
)
def test_what_cannot_be_read_is_named(cells, message):
    with pytest.raises(BrinellError, match=message):
        parse_facts(cells)


@pytest.mark.parametrize(
    "cells",
    [
        {"orders": "3.5848,5.4152,2.3568,0.3983"},
        {"orders": "3,5848; 5,4152; 2,3568; 0,3983"},
        {"orders": "3.5848, 5.4152"},
        {"geometry": "9,7.94,39.04"},
        {"geometry": "9; 7,94 mm; 39,04 mm; 0°"},
        *(
            {name: str(ORDERS[name]) for name in names.split()}
            for names in (
                "bpfo bpfi",
                "bpfo ftf",
                "bpfi ftf",
                "bpfo bsf",
                "bpfi bsf",
                "bpfo bpfi bsf",
            )
        ),
    ],
)
def test_any_sufficient_facts_give_all_four_orders(cells):
    bearing = parse_facts(cells)["bearing"]
    assert {name: getattr(bearing, name) for name in ORDERS} == pytest.approx(ORDERS, abs=2e-4)


@pytest.mark.parametrize("listed", [1, 2], ids=["spin", "defect frequency"])
@pytest.mark.parametrize("geometry", [(9, 7.94, 39.04, 0), (13, 12.7, 60, 40), (30, 9, 200, 10)])
def test_a_doubled_bsf_is_halved_and_a_true_one_is_not(geometry, listed):
    true = Bearing.from_geometry(Geometry(*geometry))
    orders = f"{true.bpfo:.2f} {true.bpfi:.2f} {listed * true.bsf:.2f} {true.ftf:.2f}"
    bearing = parse_facts({"orders": orders})["bearing"]
    assert bearing.bsf == pytest.approx(true.bsf, abs=0.01)
    assert ("half" in bearing.describe()) == (listed == 2)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T14:05:00",
        "2024/1/31 14:05",
        "31/01/2024 14:05",
        "1/31/24 2:05 PM",
        "31 Jan 2024, 14:05",
        "Wed Jan 31 14:05:00 2024",
        "2024年1月31日 14:05",
        "20240131140500",
        "45322.58680556",
    ],
)
def test_dates_as_written(text):
    assert parse_time(text) == MOMENT


@pytest.mark.parametrize(
    "text", ["1706709900", "1706709900000", "2024-01-31 15:05+01:00", "31 Jan 2024 15:05 GMT+1"]
)
def test_dates_with_a_zone(text):
    assert parse_time(text) == MOMENT.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2024.01.31.14.05.00", MOMENT),
        ("P2024_2024-01-31_14-05.csv", MOMENT),
        ("fan_20240131T140500+0100.wav", MOMENT.replace(tzinfo=timezone(timedelta(hours=1)))),
        ("fan-1706709900.wav", MOMENT.replace(tzinfo=UTC)),
        ("acc_20240131.csv", datetime(2024, 1, 31)),
        ("1800_20000_run2024.csv", None),
    ],
)
def test_times_in_names(name, time):
    assert time_in_name(Path(name)) == time


@pytest.mark.parametrize("orders", ["88.4, 133.6", "3.585, 54.15, 2.357, 0.398"])
def test_orders_that_no_bearing_could_have_are_refused(orders):
    with pytest.raises(BrinellError, match="too far apart"):
        parse_facts({"orders": orders})


def test_the_cages_order_for_a_turning_outer_ring_is_recognized():
    bearing = parse_facts({"orders": "3.585, 5.415, 2.357, 0.602"})["bearing"]
    assert bearing.ftf == pytest.approx(0.398)
    assert "turning outer ring" in bearing.source

"""The recordings of the Case Western Reserve University Bearing Data Center."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from brinell.errors import BrinellError
from brinell.files import write_atomically
from brinell.learn.examples import Progress
from brinell.papers.download import download_files
from brinell.report.spreadsheet import format_csv

URL = "https://engineering.case.edu/sites/default/files/"
CONDITIONS = ("0hp", "1hp", "2hp", "3hp")
MANIFESTS = tuple(f"load{load_hp}.csv" for load_hp in range(4))
SIZES_MILS = ("007", "014", "021")
CLASSES = {"healthy"} | {
    f"{part}_{size}" for part in ("ball", "inner", "outer") for size in SIZES_MILS
}

_RPM = (1797, 1772, 1750, 1730)
# A 6205 at the drive end and a 6203 at the fan end, as the Center tabulates them.
_ORDERS = {"DE": (3.5848, 5.4152, 2.3567, 0.39828), "FE": (3.053, 4.9469, 1.9937, 0.3817)}


@dataclass(frozen=True)
class Record:
    """One official file. `end` is where the faulty bearing sits, `clock` an outer fault's place."""

    number: str
    rate_hz: str
    end: str
    part: str
    size_mils: str
    clock: str
    load_hp: str
    sha256: str

    @property
    def file(self) -> str:
        return f"{self.number}.mat"

    @property
    def label(self) -> str:
        return f"{self.part}_{self.size_mils}".rstrip("_")

    @property
    def in_papers(self) -> bool:
        usual = self.end == "DE" and self.rate_hz == "12000" and self.clock in ("", "6")
        return self.label == "healthy" or (usual and self.label in CLASSES)

    def row(self, path: Path) -> dict[str, str]:
        """Describe this record, stored at `path`, in a manifest's columns."""
        orders = zip(("bpfo", "bpfi", "bsf", "ftf"), map(str, _ORDERS[self.end]), strict=True)
        return {
            "label": self.label,
            "rate_hz": self.rate_hz,
            "rpm": str(_RPM[int(self.load_hp)]),
            "channel": self.variable(path),
            "unit": "g",
            **dict(orders),
            "specimen": f"{self.end.lower()}_{self.label}",
            "condition": CONDITIONS[int(self.load_hp)],
        }

    def variable(self, path: Path) -> str:
        """Name the signal. Some files hold two records, and some use another record's number."""
        from scipy.io import whosmat

        try:
            names: list[str] = [name for name, _, _ in whosmat(path)]
        except Exception as error:  # SciPy raises many kinds for a damaged file.
            raise BrinellError(
                f"{path} is not a readable MATLAB file ({error}). Fetch the CWRU files again."
            ) from error
        signals = [name for name in names if name.endswith(f"_{self.end}_time")]
        own = f"X{self.number:0>3}_{self.end}_time"
        if own in signals or len(signals) == 1:
            return own if own in signals else signals[0]
        raise BrinellError(
            f"{path} should hold {own}, but holds {', '.join(names) or 'nothing'}. "
            "Fetch the official file with brinell."
        )


def official_records() -> list[Record]:
    """Return all 161 records.

    >>> sum(record.in_papers for record in official_records())
    40
    """
    table = Path(__file__).with_suffix(".csv").read_text(encoding="utf-8")
    return [Record(**row) for row in csv.DictReader(table.splitlines())]


def default_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("brinell", appauthor=False) / "cwru"


def fetch_records(
    records: Sequence[Record],
    folder: Path,
    *,
    url: str = URL,
    progress: Progress = lambda share: None,
) -> list[Path]:
    """Download `records`, and return the manifests written: one a load, and one of any others."""
    download_files(url, {each.file: each.sha256 for each in records}, folder, progress=progress)
    manifests: dict[Path, list[dict[str, str]]] = {}
    for record in records:
        name = MANIFESTS[int(record.load_hp)] if record.in_papers else "others.csv"
        row = {"path": record.file} | record.row(folder / record.file)
        manifests.setdefault(folder / name, []).append(row)
    for path, rows in manifests.items():
        write_atomically(path, format_csv(list(rows[0]), [row.values() for row in rows]))
    return sorted(manifests)


def find_official_files(folder: Path) -> dict[Path, Record]:
    """Find the papers' 40 files in or below `folder`. A folder with none of them gives nothing."""
    wanted = {record.file: record for record in official_records() if record.in_papers}
    found: dict[str, Path] = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            found.setdefault(name.lower(), Path(parent, name))
    missing = [name for name in wanted if name not in found]
    if len(missing) == len(wanted):
        return {}
    if missing:
        raise BrinellError(
            f"{folder} lacks {len(missing)} of the papers' 40 CWRU files: {', '.join(missing)}. "
            "Fetch them into that folder with brinell."
        )
    return {found[name]: record for name, record in wanted.items()}

"""A column whose role is known."""

from dataclasses import dataclass
from functools import cached_property

from brinell.io.interpret.time_stamps import Clock, read_clock
from brinell.io.parse.column_names import TIME
from brinell.io.parse.text import key_of
from brinell.io.table import Column, Role


@dataclass(frozen=True, eq=False, kw_only=True)
class Channel(Column):
    """`number` counts the file's columns from 1.

    `unit` is its own, or else one from the file's settings, which may be meant for the others.
    """

    number: int
    name: str
    unit: str | None
    role: Role

    @property
    def words(self) -> str:
        """Its name, as the patterns of `column_names` match it."""
        return key_of(self.name)

    @cached_property
    def clock(self) -> Clock:
        """What a time or index column shows."""
        return read_clock(self.values, wraps=self.wraps, is_exact=self.role == "index")

    @cached_property
    def is_named_time(self) -> bool:
        return bool(TIME.search(key_of(f"{self.name} {self.unit or ''}")))

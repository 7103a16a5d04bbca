"""Options that take a stretch of time: its two ends, or a length such as 90s or 30d."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}

since_option = click.option("--since", metavar="TIME", help="From this date or time on, in UTC.")
until_option = click.option(
    "--until", metavar="TIME", help="Up to and including this date or time."
)


def time_option(
    flag: str, default: float, help: str, envvar: str | None = None
) -> Callable[[F], F]:
    """The command gets seconds, which is also what a number with no unit means."""
    unit = next(unit for unit, seconds in _UNITS.items() if default % seconds == 0)
    return click.option(
        flag,
        type=_seconds,
        default=f"{default / _UNITS[unit]:g}{unit}",
        show_default=True,
        envvar=envvar,
        metavar="TIME",
        help=help,
    )


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) ?([smhd]?)", str(text).strip().lower())
    if not match or not float(match[1]):
        raise ValueError("give a time above zero, such as 90s, 15m, 12h or 30d.")
    return float(match[1]) * _UNITS[match[2] or "s"]

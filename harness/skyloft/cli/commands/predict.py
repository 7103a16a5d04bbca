"""`predict` and `expect`."""

from collections.abc import Callable
from dataclasses import fields, replace
from datetime import time
from typing import TYPE_CHECKING, Any

import click

from skyloft.cli import cli
from skyloft.cli.commands.read import open_archive
from skyloft.cli.output import cell, json_option, print_json
from skyloft.text import printable

if TYPE_CHECKING:
    from skyloft.flights.records import Place, Prediction


def _expectation_options(command: Callable[..., None]) -> Callable[..., None]:
    burst = click.option("--burst-altitude", type=float, metavar="METRES", help="Where it bursts.")
    rate = click.option("--descent-rate", type=float, metavar="M/S", help="Its fall at sea level.")
    return burst(rate(command))


def _where(place: "Place | Prediction") -> str:
    return f"{place.latitude:.5f}, {place.longitude:.5f} at {cell(place.time)}"


def _landing(prediction: "Prediction") -> str:
    return f"{_where(prediction)}, within {prediction.radius / 1000:.2f} km"


def _describe(prediction: "Prediction") -> None:
    last, burst, now = prediction.path[0], prediction.burst, prediction.if_burst_now
    if prediction.descent_rate is None:
        click.echo(f"Landed:          {_where(prediction)}")
        return
    click.echo(f"Landing:         {_landing(prediction)}")
    if burst and now:
        click.echo(f"Burst expected:  {_where(burst)}, at {burst.altitude:,} m")
        click.echo(f"If it burst now: {_landing(now)}")
    source = "expected" if burst else "learnt from the descent"
    click.echo(f"Descent rate:    {prediction.descent_rate:.1f} m/s at sea level, {source}")
    click.echo(f"Last position:   {_where(last)}, at {last.altitude:,} m")


@cli.command()
@click.argument("payload")
@click.option("--at", metavar="TIME", help="Use no sentence later than this, in UTC.")
@_expectation_options
@json_option
def predict(payload: str, at: str | None, as_json: bool, **expected: Any) -> None:
    """Say where and when a payload will land, from the winds that it has measured.

    The landing is inside the radius about four times in five. A burst altitude or a descent rate
    that is given here is used only this once.

    Example: skyloft predict SKYLARK
    """
    from skyloft.flights.records import NoPrediction, Prediction
    from skyloft.times import moment

    until = moment(at, time.max) if at else None
    archive = open_archive(payload)
    given = {name: value for name, value in expected.items() if value is not None}
    expectation = replace(archive.expectation(payload), **given) if given else None
    try:
        prediction = archive.predict(payload, until, expectation)
    except NoPrediction as reason:
        if as_json:
            print_json({field.name: None for field in fields(Prediction)} | {"reason": str(reason)})
        else:
            click.echo(printable(f"No prediction for {payload}: {reason}."))
    else:
        (print_json if as_json else _describe)(prediction)


@cli.command()
@click.argument("payload")
@_expectation_options
@click.option("--reset", is_flag=True, help="Go back to the defaults.")
@json_option
def expect(payload: str, reset: bool, as_json: bool, **expected: Any) -> None:
    """Set or show a payload's expected burst altitude and descent rate.

    Predictions use them on the way up. They can be set before the payload has been heard.

    Example: skyloft expect SKYLARK --burst-altitude 32000 --descent-rate 5.5
    """
    given = any(value is not None for value in expected.values())
    if given and reset:
        raise click.UsageError("Give either --reset or new values.")
    archive = open_archive()
    now = archive.expect(payload, **expected) if given or reset else archive.expectation(payload)
    if as_json:
        print_json(now)
    else:
        figures = f"burst at {now.burst_altitude:,.0f} m and land at {now.descent_rate:g} m/s"
        click.echo(printable(f"{payload} is expected to {figures}."))

"""The `skyloft` command. Each module in `commands` adds its own to the group.

Those modules import anything slow inside the command that needs it, to keep `--help` quick.
"""

import importlib
import pkgutil
import sys

import click

from skyloft.cli import commands
from skyloft.errors import SkyloftError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skyloft")
def cli() -> None:
    """An archive for high-altitude-balloon telemetry, and a SimplePush channel store.

    Start with `skyloft demo` to look around, or `skyloft up` to run your own.
    """


def load() -> click.Group:
    """The group, with every command in it."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return cli


def main() -> None:
    try:
        sys.exit(load()(prog_name="skyloft", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "skyloft"
        click.echo(f"skyloft: {error.format_message()} See `{command} --help`.", err=True)
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (SkyloftError, click.ClickException, OSError) as error:
        sys.exit(f"skyloft: {error}")

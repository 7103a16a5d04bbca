"""The `skyloft` command. Each module in `commands` adds its own to the group.

Those modules import anything slow inside the command that needs it, to keep `--help` quick.
"""

import importlib
import pkgutil
import sys

import click

from skyloft.cli import commands
from skyloft.errors import SkyloftError

#: Who uses the commands of each module, in the order of `--help`.
AUDIENCES = {
    "Running an archive": ["demo", "servers", "users", "backup", "replicate", "heal"],
    "Getting telemetry in": ["listen", "ingest", "payload"],
    "Following a flight": ["read", "predict", "flight", "alerts", "withdraw"],
    "Developing for CouchDB": ["deploy"],
    "Running a push service": ["channels", "mirror"],
}


class _ByAudience(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for audience, modules in AUDIENCES.items():
            rows = [
                (name.ljust(10), command.get_short_help_str(formatter.width - 14))
                for module in modules
                for name, command in self.commands.items()
                if command.callback and command.callback.__module__.endswith(f".{module}")
            ]
            with formatter.section(audience):
                formatter.write_dl(rows)


@click.group(cls=_ByAudience, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skyloft")
def cli() -> None:
    """Track and archive high-altitude balloons, and deploy and test any CouchDB project.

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

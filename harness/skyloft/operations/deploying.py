"""Deploying skyloft's own design documents."""

from skyloft.design import deploy as steps
from skyloft.design.plan import plan
from skyloft.design.stage import OnProgress
from skyloft.settings import Settings


def deploy(settings: Settings, *, checked: bool = True) -> list[str]:
    """Deploy, and return the names of what was written."""
    return steps.deploy(settings, checked=checked)


def upgrade(settings: Settings, on_progress: OnProgress) -> None:
    """The deploy that `up` makes."""
    steps.deploy(settings, on_progress=on_progress)


def deploy_if_missing(settings: Settings) -> None:
    if any(change.live is None for change in plan(settings).designs):
        deploy(settings)

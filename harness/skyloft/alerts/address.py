"""An alert's address: a URL for apprise. It is a secret, so no error or log line quotes it."""

import logging
import re
from typing import Any

from skyloft.errors import SkyloftError, Unavailable

# Their log lines quote addresses.
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


def service_of(url: str) -> str:
    """The name of the service that an address leads to, which is safe to show."""
    return str(_target(url).service_name)


def send(url: str, title: str, text: str) -> None:
    import apprise

    target = _target(url)
    # Text is escaped for a service that takes HTML, so a payload's name cannot become markup.
    result = apprise.Apprise(target).notify(text, title, body_format=apprise.NotifyFormat.TEXT)
    if not result:
        status = re.search(r"\berror=([1-5]\d\d)\b", " ".join(e.message for e in result.logs()))
        cause = f"answered with status {status[1]}" if status else "refused, or did not answer"
        raise Unavailable(f"{target.service_name} {cause}")


def _target(url: str) -> Any:
    import apprise

    if not (target := apprise.Apprise.instantiate(url)):
        raise SkyloftError(
            "apprise cannot use this address, or lacks a package for it; "
            "one looks like ntfys://HOST/TOPIC, "
            "tgram://BOT_TOKEN/CHAT, mailtos://NAME:PASSWORD@HOST "
            "or, for a webhook, jsons://HOST/PATH"
        )
    return target

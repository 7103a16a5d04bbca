"""What the channel store gives back, and how it refuses."""

import re
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from skyloft.errors import SkyloftError
from skyloft.policy import LIMITS

MAX_VERSION = 2**63 - 1


@dataclass(frozen=True)
class Channel:
    """A channel. In a list of pending notifications, `version` is the one that is pending."""

    chid: str
    uaid: str
    token: str = field(repr=False)
    version: int

    @classmethod
    def of(cls, doc: dict[str, Any]) -> "Channel":
        return cls(doc["chid"], doc["uaid"], doc["token"], int(doc["version"]))


def version_of(text: str) -> int | None:
    """The version that a stranger's text spells, if it does."""
    digits = re.fullmatch("0*([0-9]{1,19})", text)
    return int(digits[1]) if digits and int(digits[1]) <= MAX_VERSION else None


def is_name(value: object) -> TypeGuard[str]:
    """Whether a stranger's chid or token is fit to look up. The store has the exact rule."""
    fits = isinstance(value, str) and 0 < len(value) <= LIMITS.channel_characters
    return fits and str(value).isascii() and str(value).isprintable()


class ChannelError(SkyloftError):
    """An operation was refused. This class itself stands for input of the wrong shape."""


class UnknownToken(ChannelError):
    """No channel has this token."""


class UnknownChannel(ChannelError):
    """No channel has this chid."""


class StaleVersion(ChannelError):
    """The channel is at this version already, or a higher one."""

    @property
    def current(self) -> int:
        """The channel's version, with which the text ends."""
        return int(str(self).rpartition(" ")[2])


class ChannelConflict(ChannelError):
    """The chid is another uaid's, or the token another channel's."""


class NotOwner(ChannelError):
    """The channel belongs to another uaid."""


_ERRORS = {
    "unknown_token": UnknownToken,
    "stale_version": StaleVersion,
    "chid_taken": ChannelConflict,
    "token_taken": ChannelConflict,
    "not_owner": NotOwner,
}


def refusal(error: str, reason: str) -> ChannelError:
    """The exception for a handler's refusal."""
    return _ERRORS.get(error, ChannelError)(reason)

"""What the channel store gives back, and how it refuses."""

from dataclasses import dataclass, field
from typing import Any

from skyloft.errors import SkyloftError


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


class ChannelError(SkyloftError):
    """An operation was refused. This class itself stands for input of the wrong shape."""


class UnknownToken(ChannelError):
    """No channel has this token."""


class UnknownChannel(ChannelError):
    """No channel has this chid."""


class StaleVersion(ChannelError):
    """The channel is at this version already, or a higher one."""


class ChannelConflict(ChannelError):
    """The chid is another uaid's, or the token another channel's."""


class NotOwner(ChannelError):
    """The channel belongs to another uaid."""


_ERRORS = {
    "unknown_token": UnknownToken,
    "unknown_channel": UnknownChannel,
    "stale_version": StaleVersion,
    "chid_taken": ChannelConflict,
    "token_taken": ChannelConflict,
    "not_owner": NotOwner,
}


def refusal(error: str, reason: str) -> ChannelError:
    """The exception for a handler's refusal."""
    return _ERRORS.get(error, ChannelError)(reason)

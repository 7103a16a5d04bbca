"""Limits and role names: the one source that Python, JavaScript and server files all read."""

from dataclasses import asdict, dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Limits:
    """What the archive accepts. `docs/documents.md` gives the reason for each."""

    message_bytes: int = 65_536
    depth: int = 16
    raw_characters: int = 16_384
    callsign_characters: int = 100
    receiver_bytes: int = 2_048
    receiver_parts: int = 200
    listener_parts: int = 2_000
    receivers: int = 2_000
    open_receivers: int = 1_000
    info_history: int = 100
    account_callsigns: int = 20
    channel_characters: int = 256


class Role(StrEnum):
    """What an account is for."""

    VIEWER = "viewer"
    LISTENER = "listener"
    PARSER = "parser"
    GATEWAY = "gateway"
    HEALER = "healer"
    REPLICATOR = "replicator"
    PUSH = "push"
    ADMIN = "admin"
    ALERTS = "alerts"


LIMITS = Limits()

# An account owns the callsign C when it has the role `callsign:C`.
CALLSIGN_ROLE = "callsign:"

# The roles that may read each database. Its validator decides what each of them may write.
MEMBERS: dict[str, list[Role]] = {
    "habitat": [role for role in Role if role is not Role.PUSH],
    "simplepush": [Role.PUSH],
    "alerts": [Role.ADMIN, Role.ALERTS],
}

# A callsign's information is stored under ids that start so, and so are admins' notes.
INFO_PREFIX = "listener_info:"
NOTE_PREFIX = "note:"
# So are the configurations that `payload set` makes.
FIELDS_PREFIX = "fields:"
# The least and the most that may be expected of a flight, in metres and in metres a second.
BURST_ALTITUDES, DESCENT_RATES = (100, 60_000), (0.1, 100)

# Each type of document in the channel store: its id's prefix, and the field that follows it.
CHANNEL_IDS = {
    "channel": ("channel:", "token"),
    "ack": ("ack:", "token"),
    "claim": ("chid:", "chid"),
    "device": ("device:", "uaid"),
}

#: What couchapp/lib/settings.js is filled in from.
VARIABLES = {
    "limits": asdict(LIMITS),
    "roles": {role.name.lower(): role.value for role in Role},
    "callsign_role": CALLSIGN_ROLE,
    "prefixes": {"info": INFO_PREFIX, "note": NOTE_PREFIX, "fields": FIELDS_PREFIX},
    "expectable": {"burst_altitude": BURST_ALTITUDES, "descent_rate": DESCENT_RATES},
    "channel_ids": CHANNEL_IDS,
}


def fold(callsign: str) -> str:
    """What the spellings of one callsign have in common."""
    return callsign.strip().upper()

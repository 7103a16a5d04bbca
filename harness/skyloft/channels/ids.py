"""The ids of the channel store's documents."""

from skyloft.policy import CHANNEL_IDS


def id_of(type: str, name: str) -> str:
    """`name` is the token of a channel or ack, the chid of a claim, or the uaid of a device."""
    return CHANNEL_IDS[type][0] + name

"""The gateway as other machines see it."""

import ipaddress
import socket

import psutil

from skyloft.state import State, http_url, local_address

# Networks that exist only inside this machine, for its containers and virtual machines.
_INTERNAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "podman", "lxc", "lxd", "cni")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def gateway_for_others(state: State) -> str | None:
    """The gateway's address to hand out. If it listens everywhere, that is this machine's."""
    if local_address(state.gateway_host) == state.gateway_host:
        return state.gateway_url
    family = socket.AF_INET6 if state.gateway_host == "::" else socket.AF_INET
    return http_url(_own_address(family), state.ports["gateway"])


def _own_address(family: socket.AddressFamily) -> str:
    connected = {name for name, link in psutil.net_if_stats().items() if link.isup}
    addresses = (
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        if name in connected and not name.startswith(_INTERNAL)
        for entry in entries
        if entry.family == family
    )
    usable = (str(each) for each in addresses if not (each.is_loopback or each.is_link_local))
    return next(usable, socket.gethostname())

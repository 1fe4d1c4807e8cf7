"""Which of this computer's addresses a phone in the same room can reach. No packet is sent to find out."""

import re
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Interface

import ifaddr

from umbo.errors import UmboError

# Linux and macOS name an adapter by its kind. On Windows its name is a GUID, and its driver's description tells.
_ELSEWHERE = re.compile(  # VPNs, containers and virtual machines
    r"^(docker|br-|bridge|veth|virbr|vboxnet|vmnet|vnic|lx[cd]br|podman|cni|u?tun|tap|wg|ppp|ipsec|zt|feth|cscotun|gpd)"
    r"|vpn|virtual|tunnel|wintun|\btap\b|wireguard|tailscale|zerotier|hamachi|nordlynx|mullvad|anyconnect|fortinet"
    r"|pangp|juniper|sonicwall|zscaler|cloudflare|check point|wan miniport|hyper-v|vmware|loopback",
    re.IGNORECASE,
)
_HOTSPOT = re.compile(r"wi-fi direct|hosted network", re.IGNORECASE)  # Windows' own, which calls itself virtual
_WIRELESS = re.compile(r"^wl|^en0$|wi-?fi|wireless|wlan|802\.11", re.IGNORECASE)
_WIRED = re.compile(r"^(eth|en[0-9opsx]|usb|bond|br\d)|ethernet|gbe|gigabit|family controller|ndis", re.IGNORECASE)
_KINDS = (_HOTSPOT, _WIRELESS, _WIRED)  # the likeliest first: a hotspot has an address only while it is switched on
_SMALLEST_NETWORK = 30  # bits. A longer prefix is one end of a tunnel


def local_addresses(chosen: Sequence[str] = ()) -> list[str]:
    """The likeliest first, or just those that the owner chose."""
    adapters = list(ifaddr.get_adapters())
    named = {str(each.ip): adapter.nice_name for adapter in adapters for each in _private(adapter)}
    others = ", ".join(f"{address} ({name})" for address, name in named.items())
    for address in chosen:
        if address not in named:
            raise UmboError(f"{address} is no private address of this computer. It has: {others or 'none'}.")
    if found := list(dict.fromkeys(chosen)) or room_addresses(adapters):
        return found
    raise UmboError(
        "This computer is on no private network. Join the clinic's, or leave out --network."
        + (f" These look like a VPN's or a virtual machine's, and need --address: {others}." if others else "")
    )


def room_addresses(adapters: Iterable[ifaddr.Adapter]) -> list[str]:
    """An adapter of no known kind may be an unknown VPN, so it is served only where there is nothing else."""
    ranked = []
    for adapter in adapters:
        name = adapter.nice_name
        if _ELSEWHERE.search(name) and not _HOTSPOT.search(name):
            continue
        kind = next((at for at, pattern in enumerate(_KINDS) if pattern.search(name)), len(_KINDS))
        ranked += [(kind, each.ip) for each in _private(adapter) if each.network.prefixlen <= _SMALLEST_NETWORK]
    known = [(kind, address) for kind, address in ranked if kind < len(_KINDS)]
    return list(dict.fromkeys(str(address) for _, address in sorted(known or ranked, key=lambda pair: pair[0])))


def _private(adapter: ifaddr.Adapter) -> list[IPv4Interface]:
    """Never an address that the internet can reach."""
    return [
        IPv4Interface((address, min(each.network_prefix, 32)))
        for each in adapter.ips
        if isinstance(each.ip, str)
        and (address := IPv4Address(each.ip)).is_private
        and not (address.is_loopback or address.is_link_local or address.is_unspecified)
    ]

"""The lists have the shape that ifaddr gives. Their addresses are synthetic, and no Windows computer was at hand."""

from uuid import uuid4

import pytest
from ifaddr import IP, Adapter

from umbo.errors import UmboError
from umbo.web.serving.addresses import local_addresses, room_addresses
from umbo.web.serving.network import origin_of

NOT_A_ROOM_ON_WINDOWS = {
    "TAP-Windows Adapter V9": "10.8.0.6/24",
    "TAP-ProtonVPN Windows Adapter V9": "10.18.0.3/16",
    "Wintun Userspace Tunnel": "10.9.0.2/24",
    "WireGuard Tunnel": "192.168.200.2/24",
    "OpenVPN Data Channel Offload": "10.10.0.2/24",
    "Cisco AnyConnect Secure Mobility Client Virtual Miniport Adapter for Windows x64": "172.20.3.4/22",
    "Fortinet SSL VPN Virtual Ethernet Adapter": "10.212.134.200/24",
    "PANGP Virtual Ethernet Adapter": "10.30.1.9/24",
    "ZeroTier Virtual Port": "192.168.193.7/24",
    "Hospital": "192.168.250.14/32",  # Windows' own VPN client, under the name that its user gave it
    "Hyper-V Virtual Ethernet Adapter #2": "172.17.112.225/28",
    "VirtualBox Host-Only Ethernet Adapter": "192.168.56.1/24",
    "VMware Virtual Ethernet Adapter for VMnet8": "192.168.233.1/24",
    "Software Loopback Interface 1": "127.0.0.1/8",
    "Bluetooth Device (Personal Area Network)": "169.254.3.3/16",
}


def adapters(addresses, *, windows=False):
    def adapter(name, address, bits):
        ips = [IP(("fe80::1", 0, 0), 64, name), IP(address, int(bits), name)]
        return Adapter(f"{{{uuid4()}}}".upper() if windows else name, name, ips)

    return [adapter(name, *address.split("/")) for name, address in addresses.items()]


@pytest.mark.parametrize(
    ("rooms", "served"),
    [
        ({}, []),
        ({"Killer Wireless-n/a/ac 1535 Wireless Network Adapter": "10.0.0.91/24"}, ["10.0.0.91"]),
        (
            {
                "An unheard-of secure access client": "192.168.99.2/24",
                "Realtek PCIe FE Family Controller #2": "192.168.8.20/24",
                "Intel(R) Dual Band Wireless-AC 8265": "192.168.1.7/24",
                "Microsoft Wi-Fi Direct Virtual Adapter": "192.168.137.1/24",
            },
            ["192.168.137.1", "192.168.1.7", "192.168.8.20"],
        ),
        ({"An unheard-of network card": "192.168.0.168/24"}, ["192.168.0.168"]),
    ],
)
def test_windows_serves_no_vpn_or_virtual_machine_and_offers_the_likeliest_first(rooms, served):
    assert room_addresses(adapters(NOT_A_ROOM_ON_WINDOWS | rooms, windows=True)) == served


def test_linux_and_macos_serve_only_the_rooms_own_networks():
    linux = {"lo": "127.0.0.1/8", "eth0": "192.168.9.3/24", "eth1": "93.184.216.34/24", "eth2": "169.254.7.7/16"}
    linux |= {"docker0": "172.17.0.1/16", "tun0": "10.8.0.2/24", "virbr0": "192.168.122.1/24", "wlp2s0": "10.1.2.3/24"}
    assert room_addresses(adapters(linux)) == ["10.1.2.3", "192.168.9.3"]
    macos = {"bridge100": "192.168.64.1/24", "en7": "10.0.0.4/24", "en0": "172.20.10.2/28", "utun4": "10.5.0.2/16"}
    assert room_addresses(adapters(macos)) == ["172.20.10.2", "10.0.0.4"]


def test_the_owner_may_choose_any_private_address_of_the_computer(monkeypatch):
    monkeypatch.setattr("ifaddr.get_adapters", lambda: adapters(NOT_A_ROOM_ON_WINDOWS | {"eth1": "93.184.216.34/24"}))
    with pytest.raises(UmboError, match=r"need --address: 10\.8\.0\.6 \(TAP-Windows"):
        local_addresses()
    assert local_addresses(["172.17.112.225"] * 2) == ["172.17.112.225"]
    for address in ("0.0.0.0", "93.184.216.34", "192.168.1.99"):
        with pytest.raises(UmboError, match="no private address of this computer"):
            local_addresses([address])


def test_an_origin_leaves_out_the_schemes_own_port():
    assert origin_of("https", "10.1.2.3", 443) == "https://10.1.2.3"
    assert origin_of("http", "127.0.0.1", 443) == "http://127.0.0.1:443"

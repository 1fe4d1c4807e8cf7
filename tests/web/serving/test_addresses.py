from umbo.web.serving.network import origin_of, private_addresses


def test_only_the_rooms_own_networks_are_served():
    interfaces = [
        ("lo", "127.0.0.1"),
        ("eth0", "10.1.2.3"),
        ("eth1", "93.184.216.34"),
        ("eth2", "169.254.7.7"),
        ("docker0", "172.17.0.1"),
        ("wlan0", "192.168.1.5"),
    ]
    assert private_addresses(interfaces) == ["192.168.1.5", "10.1.2.3"]


def test_an_origin_leaves_out_the_schemes_own_port():
    assert origin_of("https", "10.1.2.3", 443) == "https://10.1.2.3"
    assert origin_of("http", "127.0.0.1", 443) == "http://127.0.0.1:443"

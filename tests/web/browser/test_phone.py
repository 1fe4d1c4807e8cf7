"""A computer and a phone, each in a network namespace of the test's own, with one cable between them and no other.

The phone is Chromium without WebSockets. It stands in for a real one, which has not been tried.
"""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.pictures import in_speculum
from tests.web.chromium import FLAGS, PHONE, button, choose_ear, film, reading
from umbo.clinic.records import Stage, Store

WIFI, WIRED, VPN, PHONES_OWN = "10.77.0.2", "192.168.200.2", "192.168.250.2", "10.77.0.3"


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def machines(stack):
    """The words that run a command on the computer, and on the phone."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("needs Linux's unshare, nsenter and ip")

    def machine(*command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen([*command, "sh", "-c", "echo; cat"], **pipes))
        if not holder.stdout.readline():
            pytest.skip("network namespaces are not permitted here")
        return holder.pid, ["nsenter", "--target", str(holder.pid), "--user", "--net", "--preserve-credentials"]

    _, computer = machine("unshare", "--user", "--map-root-user", "--net")
    phone_id, phone = machine(*computer, "unshare", "--net")
    cables = f"link add wlan0 type veth peer name wlan0 netns {phone_id}\nlink add eth0 type veth peer name tun0"
    if subprocess.run([*computer, "ip", "-batch", "-"], input=cables.encode(), check=False).returncode:
        pytest.skip("virtual cables are not permitted here")
    for on, addresses in ((computer, {"wlan0": WIFI, "eth0": WIRED, "tun0": VPN}), (phone, {"wlan0": PHONES_OWN})):
        lines = [f"address add {address}/24 dev {name}\nlink set {name} up" for name, address in addresses.items()]
        subprocess.run([*on, "ip", "-batch", "-"], input="\n".join([*lines, "link set lo up"]).encode(), check=True)
    return computer, phone


def test_a_phone_pairs_is_guided_captures_and_is_signed_out(driver, expect, machines, stack, tmp_path):
    def page_on(machine, *flags, **options):
        program = tmp_path / f"chromium-{machine[2]}"
        program.write_text(f'#!/bin/sh\nexec {" ".join(machine)} chromium "$@"\n')
        program.chmod(0o700)
        browser = stack.enter_context(
            driver.chromium.launch(executable_path=program, args=[*FLAGS, "--no-proxy-server", *flags])
        )
        page = browser.new_page(**options)
        page.set_default_timeout(60_000)
        return page

    command = [sys.executable, "-m", "umbo", "serve", "--network", "--no-browser", "--data", tmp_path / "data"]
    umbo = stack.enter_context(subprocess.Popen([*machines[0], *command], stdout=subprocess.PIPE, text=True))
    stack.callback(umbo.terminate)
    camera = film(tmp_path / "ear.mjpeg", [in_speculum(x=320 + step) for step in range(3)])
    owner, phone = page_on(machines[0]), page_on(machines[1], *camera, ignore_https_errors=True, **PHONE)
    phone.add_init_script("delete window.WebSocket")
    owner.goto(umbo.stdout.readline())
    owner.get_by_role("link", name="Settings").click()

    button(owner, "Show a pairing code").click()
    code = owner.locator("#pairing code").first
    expect(code).to_contain_text(f"https://{WIFI}:8626/")
    assert VPN not in owner.content()
    for address in (WIRED, WIFI):
        button(owner, address).click()
        expect(code).to_contain_text(f"https://{address}:8626/")

    assert phone.goto(f"https://{WIFI}:8626/").status == 401
    phone.goto(link := code.inner_text())
    choose_ear(phone, "Right")
    reading(phone, "right").wait_for()  # nothing is pressed, so guidance took the picture
    with Store(tmp_path / "data") as records:
        (draft,) = records.visits.each(Stage.DRAFT)
        assert draft.ear("right").capture.reading.frames_used > 1

    owner.get_by_role("link", name="People and devices").click()
    device = owner.get_by_role("listitem").filter(has_text=PHONES_OWN)
    device.get_by_role("button").click()
    expect(device).to_have_count(0)
    assert [phone.goto(address).status for address in (f"https://{WIFI}:8626/patients", link)] == [401, 401]

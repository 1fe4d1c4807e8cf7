import shutil
import sys
import wave
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.web.sending import stream
from tests.web.serving.small_app import small_app
from tests.web.voice.speech import speech
from umbo.web.serving import serving

pytest.importorskip("pocketsphinx")

LISTEN = """async () => {
    const { listen } = await import("/static/js/voice/voice.js");
    const heard = [];
    return new Promise((resolve) => {
        const finish = () => (voice.close(), resolve(heard));
        const voice = listen({
            onCommand: (word) => heard.push(word) === 2 && finish(),
            onUnavailable: (reason) => heard.push(reason) && finish(),
        });
        setTimeout(finish, 30000);
    });
}"""


@pytest.fixture
def server(tmp_path):
    with serving(small_app(), tmp_path / "data") as server:
        yield server


def heard_in_chromium(server, *flags):
    playwright = pytest.importorskip("playwright.sync_api")

    def run():
        with playwright.sync_playwright() as driver:
            arguments = ["--use-fake-device-for-media-stream", *flags]
            page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
            page.add_init_script("delete window.WebSocket")
            page.goto(server.link)
            page.click("button")
            return page.evaluate(LISTEN)

    with ThreadPoolExecutor(1) as thread:  # a thread holds one Playwright, and other tests keep theirs open
        return thread.submit(run).result()


def test_chromium_hears_commands_and_nothing_is_stored(server, tmp_path):
    with wave.open(str(tmp_path / "room.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(speech(1.5, "conversation", 1, "capture", 1, "stop", 1))
    flags = "--use-fake-ui-for-media-stream", f"--use-file-for-fake-audio-capture={tmp_path / 'room.wav'}"
    assert heard_in_chromium(server, *flags) == ["capture", "stop"]
    assert {path.name for path in (tmp_path / "data").rglob("*.*")} == {"devices.json", "session.key"}


def test_a_blocked_microphone_is_explained(server):
    (reason,) = heard_in_chromium(server, "--use-fake-ui-for-media-stream=deny")
    assert "microphone is blocked" in reason


def test_without_the_extra_it_names_the_extra(room, monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    assert ".[voice]" in stream(room, "/voice/listen")(b"").json()["problem"]


def test_more_than_a_second_of_sound_is_refused(room):
    send = stream(room, "/voice/listen")
    assert [send(bytes(size)).status_code for size in (32_000, 32_002)] == [200, 413]

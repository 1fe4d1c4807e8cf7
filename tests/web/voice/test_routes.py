import json
import shutil
import sys
import wave
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosedError

from tests.web.serving.small_app import client, small_app, web_socket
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


@pytest.fixture
def owner(server):
    with client() as browser:
        browser.get(server.link)
        yield browser


def heard_in_chromium(server, *flags):
    playwright = pytest.importorskip("playwright.sync_api")

    def run():
        with playwright.sync_playwright() as driver:
            arguments = ["--use-fake-device-for-media-stream", *flags]
            page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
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
    assert [path.name for path in (tmp_path / "data").rglob("*.*")] == ["session.key"]


def test_a_blocked_microphone_is_explained(server):
    (reason,) = heard_in_chromium(server, "--use-fake-ui-for-media-stream=deny")
    assert "microphone is blocked" in reason


def test_without_the_extra_it_names_the_extra(server, owner, monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    with web_socket(f"{server.url}/voice/listen", owner) as socket:
        assert ".[voice]" in json.loads(socket.recv())["unavailable"]


@pytest.mark.parametrize("message", ["text", bytes(32_002)], ids=["text", "too long"])
def test_what_is_not_a_short_piece_of_sound_is_refused(server, owner, message):
    with web_socket(f"{server.url}/voice/listen", owner) as socket:
        assert json.loads(socket.recv()) == {"listening": True}
        socket.send(message)
        with pytest.raises(ConnectionClosedError, match="binary PCM"):
            socket.recv()

"""Listening for spoken commands, beside plain keyword spotting. Needs the voice extra."""

import json

from websockets.sync.client import connect

from benchmarks.interfaces import clinic, compare, heading
from benchmarks.voice import KeywordSpotter
from tests.web.voice.speech import speech
from umbo.web.voice import RATE_HZ, Listener

_SECOND = 2 * RATE_HZ  # bytes


def listening():
    pcm = speech(1, "conversation", 1, "capture", 1)
    seconds = [pcm[at : at + _SECOND] for at in range(0, len(pcm), _SECOND)]
    listener, spotter = Listener(), KeywordSpotter()
    with clinic() as (client, _):
        address = str(client.base_url.join("/voice/listen")).replace("http", "ws", 1)
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
        with connect(address, additional_headers=cookies, compression=None, proxy=None) as socket:
            socket.recv()

            def send():
                for second in seconds:
                    socket.send(second)
                assert json.loads(socket.recv(timeout=30)) == {"command": "capture"}

            heading("Listen to")
            compare(
                f"{len(pcm) / _SECOND:.0f} s of synthetic talk that ends in a command",
                "keyword spotting",
                python=lambda: [listener.hear(second) for second in seconds],
                beside=lambda: spotter.hear(pcm),
                http=send,
            )

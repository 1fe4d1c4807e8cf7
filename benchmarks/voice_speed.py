"""Listening for spoken commands, beside plain keyword spotting. Needs the voice extra."""

from benchmarks.interfaces import clinic, compare, heading
from benchmarks.voice import KeywordSpotter
from tests.web.sending import after, stream
from tests.web.voice.speech import speech
from umbo.web.voice import RATE_HZ, Listener

_SECOND = 2 * RATE_HZ  # bytes
_PIECE = _SECOND // 10  # as the page sends them


def listening():
    pcm = speech(1, "conversation", 1, "capture", 1)
    pieces = [pcm[at : at + _PIECE] for at in range(0, len(pcm), _PIECE)]
    listener, spotter = Listener(), KeywordSpotter()
    with clinic() as (client, _):

        def over_http():
            send = stream(client, "/voice/listen")
            assert [command for piece in pieces for command in after(send(piece))["commands"]] == ["capture"]

        heading("Listen to")
        compare(
            f"{len(pcm) / _SECOND:.0f} s of synthetic talk that ends in a command",
            "keyword spotting",
            python=lambda: [listener.hear(piece) for piece in pieces],
            beside=lambda: spotter.hear(pcm),
            http=over_http,
        )

import tracemalloc

import pytest

pytest.importorskip("pocketsphinx")

from tests.web.voice.speech import speech
from umbo.web.voice import Listener


@pytest.mark.parametrize("size", [333, 3200, 10**6])
def test_commands_are_heard_however_the_stream_is_cut(size):
    pcm, listener = speech(1, "capture", 1, "conversation", 1, "okay", 1, "stop", 1), Listener()
    heard = [word for start in range(0, len(pcm), size) for word in listener.hear(pcm[start : start + size])]
    assert heard == ["capture", "stop"]


@pytest.mark.parametrize("parts", [("conversation", 0.2, "stop"), ("capture", 0.2, "conversation"), ("okay", "stop")])
def test_a_command_within_conversation_is_ignored(parts):
    assert Listener().hear(speech(1, *parts, 1)) == []


def test_long_talk_is_not_held():
    listener, sentence = Listener(), speech("conversation")
    tracemalloc.start()
    try:
        for _ in range(100):
            listener.hear(sentence)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 3 * 32_000

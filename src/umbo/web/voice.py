"""The spoken words "capture" and "stop", recognised on this machine. Sound is held in memory for a moment only."""

from collections import deque
from collections.abc import Iterator

from pocketsphinx import Decoder, Vad

RATE_HZ = 16_000
_FRAME_S = 0.03
_SHORTEST, _LONGEST, _PAUSE = (round(seconds / _FRAME_S) for seconds in (0.15, 1.3, 0.5))
_MARGIN = round(0.2 / _FRAME_S)  # the detector misses soft edges, such as the s and the p of "stop"

_PRONUNCIATIONS = {
    "capture": ("K AE P CH ER", "K AE P CH AH", "K AE P SH ER"),
    "stop": ("S T AA P", "S T AO P", "S D AA P"),
}
COMMANDS = tuple(_PRONUNCIATIONS)
_PHONES = "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"

# Both were set on one voice of benchmarks/voice.py, also at a lower and a higher pitch.
_PHONE_ODDS = 1e-9  # lower hears more commands, and more of them falsely
_RIVALS = {  # words that would otherwise pass for a command
    "captain": "K AE P T AH N",
    "chapter": "CH AE P T ER",
    "doctor": "D AA K T ER",
    "fracture": "F R AE K CH ER",
    "rupture": "R AH P CH ER",
    "spot": "S P AA T",
    "stuck": "S T AH K",
    "stuff": "S T AH F",
}


class Listener:
    """One microphone's stream."""

    def __init__(self) -> None:
        self._utterances = Utterances()
        self._decoder = _decoder()

    def hear(self, pcm: bytes) -> list[str]:
        return [words for utterance in self._utterances.feed(pcm) if (words := self._decode(utterance)) in COMMANDS]

    def _decode(self, utterance: bytes) -> str:
        self._decoder.start_utt()
        self._decoder.process_raw(utterance, full_utt=True)
        self._decoder.end_utt()
        best = self._decoder.hyp()
        return best.hypstr if best else ""


class Utterances:
    """Holds two seconds of sound, however long anyone talks."""

    def __init__(self) -> None:
        self._detector = Vad(Vad.LOOSE, RATE_HZ, _FRAME_S)
        self._unread = b""
        self._recent: deque[bytes] = deque(maxlen=_MARGIN + _LONGEST + _PAUSE)
        self._spoken = 0  # frames from the start of this utterance to its latest speech
        self._quiet = 0  # frames since

    def feed(self, pcm: bytes) -> Iterator[bytes]:
        pcm, size = self._unread + pcm, self._detector.frame_bytes
        whole = len(pcm) - len(pcm) % size
        self._unread = pcm[whole:]
        for start in range(0, whole, size):
            if utterance := self._step(pcm[start : start + size]):
                yield utterance

    def _step(self, frame: bytes) -> bytes | None:
        self._recent.append(frame)
        if self._detector.is_speech(frame):
            self._spoken, self._quiet = self._spoken + self._quiet + 1, 0
        elif self._spoken:
            self._quiet += 1
        if self._quiet < _PAUSE:
            return None
        spoken, self._spoken, self._quiet = self._spoken, 0, 0
        if not _SHORTEST <= spoken <= _LONGEST:
            return None
        return b"".join(list(self._recent)[-(_MARGIN + spoken + _PAUSE) : _MARGIN - _PAUSE])


def _decoder() -> Decoder:
    """A command competes with a few similar words and with any run of speech sounds, so talk is never transcribed."""
    decoder = Decoder(lm=None, dict=None, samprate=RATE_HZ, bestpath=False, loglevel="FATAL")
    for phone in _PHONES.split():
        decoder.add_word(phone, phone, update=False)
    for word, phones in _RIVALS.items():
        decoder.add_word(word, phones, update=False)
    for word, (usual, *others) in _PRONUNCIATIONS.items():
        decoder.add_word(word, usual, update=False)
        for number, phones in enumerate(others, start=2):
            decoder.add_word(f"{word}({number})", phones, update=False)
    start, within, end = 0, 1, 2
    steps = [(start, within), (within, within), (within, end)]
    transitions = [(*step, _PHONE_ODDS, phone) for step in steps for phone in _PHONES.split()]
    transitions += [(start, after, 1.0, word) for word in (*COMMANDS, *_RIVALS) for after in (within, end)]
    decoder.add_fsg("commands", decoder.create_fsg("commands", start, end, transitions))
    decoder.activate_search("commands")
    return decoder

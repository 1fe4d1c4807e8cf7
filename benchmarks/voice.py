"""Hits and false triggers of the spoken commands, on synthetic speech, beside plain keyword spotting.

Needs `pip install piper-tts huggingface_hub`, and downloads three Piper voices. Speech is made once and kept in the
temporary folder. The recogniser was tuned on the first voice only, with these same texts.
"""

import hashlib
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder
from scipy.signal import resample_poly

from benchmarks.measure import header, row
from umbo.web.voice import COMMANDS, RATE_HZ, Listener

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
TAKES = [
    (f"{word.capitalize()}{mark}", pace) for word in COMMANDS for mark in ".!" for pace in (0.85, 0.95, 1.05, 1.2, 1.35)
]
SENTENCES = (
    "Tell me to stop if it hurts.",
    "Stop me if it hurts.",
    "I will capture a picture now.",
    "Did the pain stop last night?",
    "When did it stop?",
    "Capture is the word that I say.",
    "We can stop, if you like.",
    "Stop, look at the teddy over there.",
    "That was a good capture.",
    "Don't stop.",
    "Please stop.",
    "Stop wriggling.",
    "The bus stop.",
    "Nice capture.",
    "Has she had a fever?",
    "Now the other ear.",
)
WORDS = (
    *("Okay.", "Yes.", "No.", "Ouch!", "Good.", "Sorry.", "Thanks.", "Left.", "Right.", "Hold still.", "Doctor."),
    *("Top.", "Shop.", "Start.", "Stuck.", "Spot.", "Step.", "Drops.", "Stuff."),
    *("Picture.", "Catch her.", "Chapter.", "Rupture.", "Fracture.", "Captain.", "Temperature."),
)
NOISE_DB = (40, 15)  # speech above white noise
_CACHE = Path(tempfile.gettempdir()) / "umbo-voice"


@cache
def _piper(voice):
    from huggingface_hub import hf_hub_download

    import umbo.core.model.runtime  # noqa: F401 (switches ONNX Runtime's telemetry off before Piper imports it)

    # isort: split
    from piper import PiperVoice

    locale, name, quality = voice.split("-")
    path = f"en/{locale}/{name}/{quality}/{voice}.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", path + end) for end in ("", ".json")))


def spoken(voice, text, pace=1.0):
    path = _CACHE / f"{hashlib.sha256(f'{voice} {text} {pace}'.encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        piper = _piper(voice)
        from piper import SynthesisConfig

        chunks = piper.synthesize(text, SynthesisConfig(length_scale=pace))
        sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
        _CACHE.mkdir(exist_ok=True)
        np.save(path, resample_poly(sound, RATE_HZ, piper.config.sample_rate))
    return np.load(path)


def in_a_room(sound, noise_db, random):
    """A second of noise on either side, at a microphone's usual level."""
    sound = np.pad(sound * 0.05 / sound.std(), RATE_HZ)
    noisy = sound + random.normal(0, 0.05 * 10 ** (-noise_db / 20), len(sound))
    return (noisy.clip(-1, 1) * 32767).astype("<i2").tobytes()


class KeywordSpotter:
    def __init__(self):
        _CACHE.mkdir(exist_ok=True)
        (_CACHE / "keywords").write_text("".join(f"{word} /1e-5/\n" for word in COMMANDS))
        self._decoder = Decoder(kws=str(_CACHE / "keywords"), loglevel="FATAL")

    def hear(self, pcm):
        self._decoder.start_utt()
        self._decoder.process_raw(pcm, full_utt=True)
        self._decoder.end_utt()
        return self._decoder.hyp().hypstr.split() if self._decoder.hyp() else []


def trial(listener, voice, noise_db):
    """What was heard for each command, sentence and other word, and the share of a core that it took."""
    random = np.random.default_rng(0)
    groups = [TAKES, [(text, 1.0) for text in SENTENCES], [(text, 1.0) for text in WORDS]]
    sounds = [[(take[0], in_a_room(spoken(voice, *take), noise_db, random)) for take in group] for group in groups]
    started = time.process_time()
    heard = [[(text, listener.hear(pcm)) for text, pcm in group] for group in sounds]
    seconds = sum(len(pcm) for group in sounds for _, pcm in group) / 2 / RATE_HZ
    return *heard, (time.process_time() - started) / seconds


def main():
    header("Voice", "Noise", "Method", "Commands heard", "False: sentences", "False: other words", "Share of a core")
    for voice in VOICES:
        for noise_db in NOISE_DB:
            for method, make in (("Umbo", Listener), ("keyword spotting", KeywordSpotter)):
                commands, sentences, words, load = trial(make(), voice, noise_db)
                hits = sum(heard == [text[:-1].lower()] for text, heard in commands)
                false = (f"{sum(bool(heard) for _, heard in group)} of {len(group)}" for group in (sentences, words))
                row(voice, f"-{noise_db} dB", method, f"{hits} of {len(commands)}", *false, f"{load:.1%}")


if __name__ == "__main__":
    main()

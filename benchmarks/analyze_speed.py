"""Reading each kind of file, and a folder, beside bare decoding and beside the usual way."""

from functools import partial

import numpy as np

import umbo
from benchmarks import inputs
from benchmarks.floors import decode
from benchmarks.interfaces import clinic, compare, heading, in_turns, python_command, scratch, umbo_command
from benchmarks.measure import DATA, LARGE, UMBO, duration, header, row, time_and_peak
from tests.web.sending import after, upload
from umbo.core.model.model import load_model
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.excerpt import filmstrip

PHOTOS = 960 if LARGE else 192
_TO_WARM_UP = (inputs.UNSEEN[0], DATA / "formats/heic/rgb_10bit_small.heif", DATA / "formats/dicom/rgb.dcm")


def files():
    seconds = 30 if LARGE else 3
    named = {
        "Otoscope photo": inputs.UNSEEN[0],
        "12-megapixel JPEG": inputs.large_photo(),
        "12-megapixel HEIC, not of an ear": inputs.HEIC,
        "19 s real clip, 960 x 540": inputs.REAL_CLIP,
        "10 s of 1080p H.264": inputs.clip_1080p(),
        f"{seconds} s of 4K HEVC": inputs.clip_4k(seconds),
        f"{seconds} s of 1080p HDR HEVC": inputs.clip_hdr(seconds),
        f"{seconds} s of 720p multi-frame DICOM": inputs.dicom_loop(seconds),
    }
    if LARGE:
        named["10 minutes of 1080p H.264"] = inputs.long_clip(10)
    with clinic() as (client, store):

        def send(path):
            with path.open("rb") as file:
                return after(upload(client, file, name=path.name))["visit"]

        for path in (*_TO_WARM_UP, inputs.SHORT_CLIP):
            _read(path)
            visit = store.visits.get(send(path))
        heading("Read")
        for name, path in named.items():
            compare(
                name,
                "decoding alone",
                python=partial(_read, path),
                beside=partial(decode, path),
                http=partial(send, path),
                shell=umbo_command("analyze", path, "--json"),
                shell_beside=python_command("-m", "benchmarks.floors", path),
            )
        compare(
            "Filmstrip of a 2 s real clip",
            "decoding alone",
            python=partial(filmstrip, inputs.SHORT_CLIP),
            beside=partial(decode, inputs.SHORT_CLIP),
            http=lambda: client.get(f"/captures/{visit.captures[0].id}/filmstrip").raise_for_status(),
        )


def _read(path):
    reading = umbo.analyze(path)
    assert reading.status != "error", reading.reason


def against_the_usual_way():
    from benchmarks import usual_way  # needs the train extra

    network, clip, folder = usual_way.load_network(), inputs.clip_1080p(), inputs.photos(PHOTOS)
    photos, model = sorted(folder.iterdir()), load_model()
    views = [np.zeros((model.card.size, model.card.size, 3), np.uint8)] * len(photos)
    usual_way.read_photos(network, photos[: usual_way.BATCH])
    _read(inputs.SHORT_CLIP)

    def times(name, ours, usual, count=1):
        row(name, duration(ours / count), duration(usual / count), f"{usual / ours:.1f}x")

    header("Job", "Umbo", "The usual way", "Umbo is faster by")
    times("10 s of 1080p H.264, warm", *in_turns(partial(_read, clip), partial(usual_way.read_clip, network, clip)))
    from_the_shell = umbo_command("analyze", photos[0]), python_command(usual_way.__file__, photos[0])
    times("One photo, from the shell", *in_turns(*from_the_shell))
    ours, floor, usual = in_turns(
        lambda: list(umbo.analyze_many(folder)),
        lambda: list(on_all_cores(model.vector, views)),
        partial(usual_way.read_photos, network, photos),
    )
    times(f"Each of {PHOTOS} photos in a folder", ours, usual, PHOTOS)
    times("Its floor: the networks' passes alone", floor, usual, PHOTOS)


def memory():
    clips = {"1 minute of 1080p": inputs.long_clip(1), "10 minutes of 1080p": inputs.long_clip(10)}
    header("`umbo analyze --out`", "Time", "Peak memory")
    with scratch() as new:
        for name, path in (clips | {"30 s of 4K": inputs.clip_4k(30)}).items():
            seconds, megabytes = time_and_peak(*UMBO, "analyze", path, "--json", "--out", new())
            row(name, duration(seconds), f"{megabytes:.0f} MB")

"""How much text leaves in a research export and a case set, and how many clean pictures are lost.

python -m benchmarks.burnt_in_text [FOLDER]     FOLDER gets the copies that leak, and the photos that are held back

A copy leaks when it is let out and ink lies in the part that it shows, legible or not. The ink's place is known by
construction. The ears under the text are from sources that the detector was neither trained nor tuned on.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, header, row
from benchmarks.text_layouts import LAYOUTS, written_on
from umbo.clinic.export.burnt_in_text import BurntInTextError, without_text
from umbo.clinic.export.pictures import field_alone, outside_blackened
from umbo.core.imaging.crop import crop_view
from umbo.core.imaging.field import find_field
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.keyframes import ScoredFrame
from umbo.core.pipeline.predictor import Predictor
from umbo.io.media import decode_picture
from umbo.io.media.clip_writer import write_clip
from umbo.io.media.encoding import as_jpeg
from umbo.research.datasets.signature import select_and_sign
from umbo.research.studies.importing import CLIP_SIDE, PHOTO_SIDE, still_of, write_clip_of

TRAINED_ON = ("chile/train", "turkey", "ohio", "teaching/AOM")
TUNED_ON = ("chile/test", "teaching/No_Effusion", "unlabelled-ears")
HELD_OUT = ("brazil", "other-cameras", "teaching/OME")
SCREENS, CLIPS = 40, 8  # of each layout
MOST_PHOTOS = 100  # of each source
FAINT = 25  # grey levels between the ink and what is under it


def photos_in(source):
    paths = [path for path in sorted((DATA / source).rglob("*")) if path.suffix.lower() in (".jpg", ".png")]
    return [paths[at] for at in np.linspace(0, len(paths) - 1, min(len(paths), MOST_PHOTOS), dtype=int)]


def unless_held_back(make):
    try:
        return make()
    except BurntInTextError:
        return None


# Each use gives the copy that it lets out, or None, and the same cut of the ink.


def exported(path, ink):
    field = find_field(decode_picture(path.read_bytes()).rgb())
    return unless_held_back(lambda: as_jpeg(without_text(field_alone(path)), 95)), outside_blackened(ink, field)


def as_still(path, ink):
    best = ScoredFrame.at(decode_picture(path.read_bytes()))
    return unless_held_back(lambda: still_of(best)), crop_view(ink, best.field, PHOTO_SIDE).pixels


def clip_copy(path, work, predictor):
    selection, _ = select_and_sign(path, predictor.detector, predictor.spec)
    kept = unless_held_back(lambda: still_of(selection.best) and write_clip_of(path, selection, work / "copy.mp4"))
    return kept and still_of(selection.best), selection.best.field


def as_clip(path, ink, predictor):
    write_clip(path.with_suffix(".mp4"), [decode_picture(path.read_bytes()).rgb()] * 4, fps=15, quality=28)
    copy, field = clip_copy(path.with_suffix(".mp4"), path.parent, predictor)
    return copy, crop_view(ink, field, CLIP_SIDE).pixels


def leaks(keep, predictor):
    ears = [path for source in HELD_OUT for path in photos_in(source)]
    uses = {
        "Export": exported,
        "Case set, photo": as_still,
        "Case set, clip": lambda *given: as_clip(*given, predictor),
    }

    def outcomes(seed):
        rng, layout = np.random.default_rng(seed), LAYOUTS[seed[0]]
        photo = decode_picture(ears[rng.integers(len(ears))].read_bytes()).rgb()
        screen, solid, contrast = written_on(*layout(photo, rng), rng)
        ink, found = np.dstack([solid * np.uint8(255)] * 3), []
        with tempfile.TemporaryDirectory() as work:
            path = Path(work, "screen.jpg")
            path.write_bytes(as_jpeg(screen, 95))
            for name, use in list(uses.items())[: 3 if seed[1] < CLIPS else 2]:
                copy, shown = use(path, ink)
                found += [(name, "made"), *[(name, "shown")] * bool(shown.max() > 127)]
                if copy and shown.max() > 127:
                    found += [(name, "leaked"), *[(name, "faint")] * bool(contrast < FAINT)]
                    keep(f"leak {name} {layout.__name__} {seed[1]} contrast {contrast:.0f}.jpg", copy)
        return found

    header("Layout", *(f"{name}: leaks / ink in the field / screens" for name in uses))
    total = Counter()
    for number, layout in enumerate(LAYOUTS):
        counts = Counter(one for some in on_all_cores(outcomes, [(number, n) for n in range(SCREENS)]) for one in some)
        total += counts
        row(layout.__name__.replace("_", " "), *(_cell(counts, name) for name in uses))
    row("All", *(_cell(total, name) for name in uses))
    row(f"Leaks fainter than {FAINT} grey levels", *(total[name, "faint"] for name in uses))


def _cell(counts, name):
    return " / ".join(str(counts[name, what]) for what in ("leaked", "shown", "made"))


def losses(keep, predictor):
    def held_back(path):
        pixels = field_alone(path)
        in_export = unless_held_back(lambda: without_text(pixels)) is None
        in_set = unless_held_back(lambda: still_of(ScoredFrame.at(decode_picture(path.read_bytes())))) is None
        if in_export or in_set:
            keep(f"held {' '.join(path.relative_to(DATA).parts)}.jpg", as_jpeg(pixels))
        return in_export, in_set

    header("Real photos", "The detector was", "Photos", "Left out of an export", "Left out of a case set")
    for role, sources in (("held out", HELD_OUT), ("tuned on them", TUNED_ON), ("trained on them", TRAINED_ON)):
        for source in sources:
            held = list(on_all_cores(held_back, photos_in(source)))
            row(source, role, len(held), *np.sum(held, axis=0))
    with tempfile.TemporaryDirectory() as work:
        clips = sorted((DATA / "video").glob("*.mp4"))
        lost = [path.name for path in clips if not clip_copy(path, Path(work), predictor)[0]]
    print(f"\nReal clips left out of a case set: {len(lost)} of {len(clips)}. {', '.join(lost)}")


def main(folder=None):
    def keep(name, jpeg):
        if folder:
            Path(folder).mkdir(exist_ok=True)
            Path(folder, name).write_bytes(jpeg)

    predictor = Predictor()
    leaks(keep, predictor)
    losses(keep, predictor)


if __name__ == "__main__":
    main(*sys.argv[1:])

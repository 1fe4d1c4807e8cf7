import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.pictures import clip_of, desk
from umbo.io.media import open_media
from umbo.io.media.frame import interruptible


@pytest.fixture
def in_the_foreground():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_clip_in_another_thread_and_none_afterwards(tmp_path, in_the_foreground):
    with open_media(clip_of(tmp_path / "clip.mp4", (desk(), 0.5))) as media, ThreadPoolExecutor(1) as other:
        with interruptible():
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            assert isinstance(other.submit(list, media.frames()).exception(), KeyboardInterrupt)
        assert len(list(media.frames())) == 5

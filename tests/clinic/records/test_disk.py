import errno
import os
import stat

import pytest

from umbo.clinic.records.disk import write_new


@pytest.mark.skipif(os.name != "posix", reason="Windows flushes no folder")
def test_a_share_that_cannot_flush_a_folder_takes_files_but_a_failing_disk_does_not(tmp_path, monkeypatch):
    def fsync(handle):
        if stat.S_ISDIR(os.fstat(handle).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    code = errno.EINVAL
    write_new(tmp_path / "a", b"kept")
    assert (tmp_path / "a").read_bytes() == b"kept"
    code = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write_new(tmp_path / "b", b"lost")

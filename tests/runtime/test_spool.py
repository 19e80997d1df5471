import errno
import os

import numpy as np
import pytest

from stone import StoneError
from stone.runtime.spool import Spool

VALUES = np.arange(30, dtype=np.float32).reshape(10, 3)


def test_rows_come_back_whatever_the_order_and_however_short_the_writes(tmp_path, monkeypatch):
    write = os.pwrite
    monkeypatch.setattr(os, "pwrite", lambda file, data, at: write(file, data[:7], at))
    with Spool(tmp_path, 3) as spool:
        spool[6:10], spool[0:6] = VALUES[6:], VALUES[:6]
        assert np.array_equal(spool[2:9], VALUES[2:9])
        assert np.array_equal(spool[np.array([9, 0, 4])], VALUES[[9, 0, 4]])
        assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "pwrite", full)
    with Spool(tmp_path, 3) as spool, pytest.raises(StoneError, match=f"{tmp_path.name}: No space"):
        spool[0:10] = VALUES

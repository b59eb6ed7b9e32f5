from queue import Empty

import pytest

from venire.platform.celery import app


def test_a_message_that_a_full_disk_cut_off_is_passed_over(settings):
    with app.connection_for_write() as broker, broker.SimpleQueue("cut") as queue:
        (settings.HOME / "queue" / "0_0.cut.msg").touch()
        queue.put("whole")
        with pytest.raises(Empty):
            queue.get_nowait()
        assert queue.get_nowait().payload == "whole"

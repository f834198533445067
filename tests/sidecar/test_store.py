import gc
import threading

import psutil

from waggle.store import Store


def test_a_threads_connection_closes_with_it(tmp_path):
    store = Store(tmp_path / "waggle.db")

    def open_files_after_a_reader():
        (thread := threading.Thread(target=store.last_seq, args=["frames"])).start()
        thread.join()
        return [each.path for each in psutil.Process().open_files() if each.path.startswith(str(tmp_path))]

    store.last_seq("frames")
    gc.disable()
    try:
        counts = {len(open_files_after_a_reader()) for _ in range(20)}
    finally:
        gc.enable()

    assert len(counts) == 1

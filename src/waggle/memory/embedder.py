"""Turns text into vectors with a small model that runs on this machine.

This file is also the program of the embedder's process, so it imports nothing of ours. See `embedder_process`.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 192
MAX_CHARS = MAX_TOKENS * 8
WEIGHTS, VOCABULARY = "onnx/model_quantized.onnx", "tokenizer.json"
BULK_NICENESS = 10

Floats = NDArray[np.float32]


class Embedder:
    """Loading may download the model, once. Nothing is sent: both libraries have their telemetry turned off."""

    def __init__(self, model: str) -> None:
        folder = fetch(model)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / VOCABULARY))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It keeps a plan for every length of text, and saves no time.
        self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        self._inputs = [needed.name for needed in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text. Each runs alone: padding costs more than batching saves."""
        return np.stack([unit(self.tokens(text).mean(axis=0)) for text in texts])

    def tokens(self, text: str) -> Floats:
        """One vector per token: what it means where it stands."""
        text = text[:MAX_CHARS].encode(errors="replace").decode()  # The tokenizer refuses half a surrogate pair.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens: Floats = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return tokens


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def fetch(model: str) -> Path:
    """The folder of a model that is named by its path, or by its name on the hub."""
    folder = Path(model).expanduser()
    if folder.is_absolute():
        return folder
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    for limit in os.environ.keys() & {"HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"}:
        # Behind a slow mirror people set these to years, which overflows the wait in httpcore2 2.19.
        os.environ[limit] = str(min(int(os.environ[limit]), 86_400))
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in (WEIGHTS, VOCABULARY):
        cached = try_to_load_from_cache(model, name)
        path = cached if isinstance(cached, str) else hf_hub_download(model, name, token=False)
    return Path(path).parent.absolute()


def _serve(model: str, urgent: Connection, bulk: Connection) -> None:
    """Each lane is first sent the model's folder, and then one reply per request. A failure is sent as an OSError."""

    def answer_in_bulk() -> None:
        if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
            os.nice(BULK_NICENESS)
        _answer(bulk, embedder, model)

    try:
        if not Path(model).is_absolute():  # Starting afresh sheds the hub's library, which is a sixth of our size.
            os.execv(sys.executable, [sys.executable, "-P", __file__, str(fetch(model)), *sys.argv[2:]])
        embedder = Embedder(model)
    except Exception as error:  # The hub, the runtime and the disk each have errors of their own.
        for lane in (urgent, bulk):
            lane.send(OSError(str(error)))
        return
    with contextlib.suppress(AttributeError):  # Loading frees as much again, which glibc keeps unless it is told.
        ctypes.CDLL(None).malloc_trim(0)
    threading.Thread(target=answer_in_bulk, daemon=True).start()
    _answer(urgent, embedder, model)


def _answer(lane: Connection, embedder: Embedder, folder: str) -> None:
    with lane, contextlib.suppress(EOFError):
        lane.send(folder)
        while True:
            asked = lane.recv()
            lane.send(embedder.tokens(asked) if isinstance(asked, str) else embedder.embed(asked))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _serve(sys.argv[1], Connection(int(sys.argv[2])), Connection(int(sys.argv[3])))

"""Turns text into vectors with a small model that runs on this machine."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 192
MAX_CHARS = MAX_TOKENS * 8
WEIGHTS, VOCABULARY = "onnx/model_quantized.onnx", "tokenizer.json"

Floats = NDArray[np.float32]


class Embedder:
    """Loading may download the model, once. Nothing is sent: both libraries have their telemetry turned off."""

    def __init__(self, model: str) -> None:
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(_model_file(model, VOCABULARY))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(
            _model_file(model, WEIGHTS), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [needed.name for needed in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector per text. Each runs alone: padding costs more than batching saves."""
        return np.stack([unit(self.tokens(text).mean(axis=0)) for text in texts])

    def tokens(self, text: str) -> Floats:
        """One vector per token: what it means where it stands."""
        ids = np.array([self._tokenizer.encode(text[:MAX_CHARS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens: Floats = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return tokens


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _model_file(model: str, name: str) -> str:
    folder = Path(model).expanduser()
    if folder.is_absolute():
        return str(folder / name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name)
    return cached if isinstance(cached, str) else hf_hub_download(model, name, token=False)

"""Fetches the real components, outside the source tree. What cannot be had is reported, and its tests skip."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from support.components import MODEL_CACHE, ROOT
from support.install_browser import install_axe
from support.install_clis import STEPS
from support.postgres import install_postgres


def download_models():
    os.environ["HF_HUB_CACHE"] = str(MODEL_CACHE)
    from waggle.config import Search
    from waggle.memory.embedder import Embedder

    Embedder(Search().model)


def compile_secret_rules():
    from waggle.scan.secrets import Redactor

    Redactor(ROOT / "rules").warm()


def attempt(step):
    try:
        step()
    except Exception as error:
        print(f"Could not {step.__name__.replace('_', ' ')}: {error}", file=sys.stderr)


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        pool.map(attempt, (*STEPS, install_axe, install_postgres, download_models, compile_secret_rules))

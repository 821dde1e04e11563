"""Model-written, model-labelled cases. Each file's header says how its values were found."""

import tomllib
from pathlib import Path


def load(name):
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text("utf-8"))["case"]

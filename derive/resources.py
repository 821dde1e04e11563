"""Where the sentences and layouts are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel has them inside the package. A checkout has them beside it, and Python that is started in
# a checkout imports that copy, whatever is installed.
TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"

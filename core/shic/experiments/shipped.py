"""The experiments that come with the package."""

from pathlib import Path

from shic.utils.errors import ShicError, unknown_name
from shic.utils.yaml_file import read_yaml

_FOLDER = Path(__file__).parent / "ready-made"


def shipped_experiments() -> dict[str, str]:
    """Each one's description, by name."""
    return {name: read_yaml(path).get("description") or "" for name, path in _files().items()}


def experiment_file(given: Path) -> Path:
    """The user's file if there is one, or else the shipped experiment of that name."""
    if given.is_file():
        return given
    if given.parent != Path():
        raise ShicError(f"The experiment file {given} does not exist. Check its path.")
    name, files = given.name.removesuffix(".yaml"), _files()
    if name not in files:
        raise ShicError(f"{unknown_name('experiment', given.name, files)} Or name a YAML file.")
    return files[name]


def _files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _FOLDER.glob("*.yaml")))

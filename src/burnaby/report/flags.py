"""Options as the command line spells them."""

from burnaby.errors import Option
from burnaby.spec.ignore import Slope

_RENAMED = {"powers": "power", "rng": "seed"}


def as_flag(option: Option) -> str:
    name, value = _RENAMED.get(option.name, option.name).replace("_", "-"), option.value
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    if isinstance(value, Slope):
        parts = type(value).__name__.lower(), value.name, value.n_axes
        value = ":".join(str(part) for part in parts if part is not None)
    if isinstance(value, list):
        return f'--{name} "{",".join(map(str, value))}"'
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    is_plain = any(map(str.isalnum, text)) and all(c.isalnum() or c in "-_.:=" for c in text)
    return f"--{name} {text}" if is_plain else f'--{name} "{text}"'

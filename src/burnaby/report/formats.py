"""Numbers and lists as a reader should see them."""

import math
from collections.abc import Sequence


def number(value: float) -> str:
    """Four significant figures, without an exponent at ordinary sizes."""
    if math.isnan(value):
        return ""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.4g}"
    return f"{value:.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def decimals(value: float) -> str:
    return "" if math.isnan(value) else f"{value:z.3f}"


def degrees_of_freedom(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.1f}".removesuffix(".0")


def percent(value: float) -> str:
    """Never rounds to 0% or 100% what is neither."""
    if math.isnan(value):
        return ""
    return "< 0.1%" if 0 < value < 0.0005 else "> 99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def p_value(value: float, floor: float = 0.0) -> str:
    """A simulated p-value at its floor says only that the true one is about there or below."""
    if math.isnan(value):
        return ""
    if floor and value <= floor:
        return f"< {floor:.2g}"
    return "< 0.0001" if value < 1e-4 else f"{value:.4f}"


def p_statement(value: float, floor: float = 0.0) -> str:
    text = p_value(value, floor)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def rate(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.4f}"


def degrees(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.1f}°"

"""Texts and tables that speak of a spectrum without listing its channels."""

from dataclasses import replace

import numpy as np

from burnaby.errors import counted, listing
from burnaby.inference.findings import Findings
from burnaby.inference.spectra import FEWEST_CHANNELS, Channels, channels_of
from burnaby.report.table import Table


def extent(channels: Channels, used: list[str]) -> str:
    """Such as "570 channels from 798.9 to 1896.8", then any other measurements by name."""
    positions = channels.positions[np.isin(channels.names, used)]
    if len(positions) < 2:
        return listing(used)
    digits = max(int(np.ceil(-np.log10(np.median(np.diff(positions))))), 1)
    ends = positions[[-1, 0] if channels.is_descending else [0, -1]]
    first, last = (np.format_float_positional(end, digits, trim="-") for end in ends)
    text = f"{counted(len(positions), 'channel')} from {first} to {last}"
    others = listing(name for name in channels.others if name in used)
    return f"{text}, and {others}" if others else text


def without_channels(found: Findings, table: Table | None) -> Table | None:
    """A table by measurement keeps its other rows. A few selected channels stay too."""
    if table is None or "variable" not in table.frame.index.names:
        return table
    if found.shapes:  # pictures say what a list of coordinates cannot
        return None
    channels, index = channels_of(found.model), table.frame.index.get_level_values("variable")
    if channels is None or index.unique().isin(channels.names).sum() < FEWEST_CHANNELS:
        return table
    rest = table.frame[index.isin(channels.others)]
    title = f"{table.title} (channels not shown)"
    return None if rest.empty else replace(table, title=title, frame=rest)

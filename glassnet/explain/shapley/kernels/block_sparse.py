"""Layers whose weights are zero outside a few blocks, as when networks are joined side by side."""

from itertools import groupby

import numpy as np

from glassnet.utils.arrays import FloatArray

type Blocks = list[tuple[slice, slice]]  # each block's units, and the previous units that they read

MAX_BLOCKS, MAX_DENSITY, MIN_WEIGHTS = 8, 0.6, 4096


def find_blocks(layer: FloatArray) -> Blocks:
    """Return the blocks of `layer` [members][units][previous units + 1], or an empty list if one
    dense product is faster."""
    if layer[0].size < MIN_WEIGHTS:
        return []
    is_connected = layer[..., :-1].any(axis=0)
    starts = is_connected.argmax(axis=1)
    stops = is_connected.shape[1] - is_connected[:, ::-1].argmax(axis=1)
    blocks, first_unit = [], 0
    for (start, stop), units in groupby(zip(starts.tolist(), stops.tolist(), strict=True)):
        unit_count = len(list(units))
        blocks.append((slice(first_unit, first_unit + unit_count), slice(start, stop)))
        first_unit += unit_count
    is_sparse = (stops - starts).sum() <= MAX_DENSITY * is_connected.size
    return blocks if is_sparse and len(blocks) <= MAX_BLOCKS else []


def count_products(layer: FloatArray, blocks: Blocks) -> int:
    return sum(layer[:, units, inputs].size for units, inputs in blocks) or layer.size


def multiply_blocks(layer: FloatArray, blocks: Blocks, inputs: FloatArray, out: FloatArray) -> None:
    """Equivalent to `np.matmul(layer, inputs, out=out)`, where the last input is 1."""
    if not blocks:
        np.matmul(layer, inputs, out=out)
        return
    for units, previous in blocks:
        np.matmul(layer[:, units, previous], inputs[:, previous], out=out[:, units])
    out += layer[..., -1:]

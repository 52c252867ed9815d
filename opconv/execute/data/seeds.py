"""The global random generators, which plugins and torch functions draw from."""

import random
import sys

import numpy as np

_FRESH_POSITION = 624  # where a Mersenne Twister stands after seeding


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def drew_since_seeding() -> bool:
    """Whether anything was drawn since opconv or a plugin last set the seed."""
    if random.getstate()[1][-1] != _FRESH_POSITION:
        return True
    if np.random.get_state(legacy=False)["state"]["pos"] != _FRESH_POSITION:
        return True
    torch = sys.modules.get("torch")
    return torch is not None and not torch.equal(
        torch.get_rng_state(), torch.Generator().manual_seed(torch.initial_seed()).get_state()
    )

"""Which NVIDIA cards the installed torch can use, and what to do about the others."""

import os
import re
import subprocess
import warnings
from typing import NamedTuple

import torch

# The oldest driver for each major version of CUDA, and the oldest card that CUDA 13 serves.
OLDEST_DRIVER = {12: 525, 13: 580}
OLDEST_CARD_OF_CUDA_13 = (7, 5)
INSTALL = (
    "pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/"
)
OLDER_BUILD, NEWER_BUILD = INSTALL + "cu126", INSTALL + "cu130"


class Cards(NamedTuple):
    usable: list[int]
    """Positions among the visible cards."""
    notes: list[str]


def find_cards() -> Cards:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch's own words on the same matters
        if not torch.cuda.is_available():
            return Cards([], _why_none_is_available())
        cards = Cards([], [])
        for position in range(torch.cuda.device_count()):
            capability = torch.cuda.get_device_capability(position)
            if torch.version.hip or _has_kernels(capability):
                cards.usable.append(position)
            else:
                build = OLDER_BUILD if capability < OLDEST_CARD_OF_CUDA_13 else NEWER_BUILD
                cards.notes.append(
                    f"{torch.cuda.get_device_name(position)} is not used: torch "
                    f"{torch.__version__} has no kernels for its compute capability, "
                    f"{capability[0]}.{capability[1]}. Install a build that has: {build}"
                )
        return cards


def _has_kernels(capability: tuple[int, int]) -> bool:
    """Machine code serves later cards of its own generation, and PTX all later cards."""
    for kind, major, minor in re.findall(
        r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list())
    ):
        built = (int(major), int(minor))
        if built <= capability and (kind == "compute" or built[0] == capability[0]):
            return True
    return False


def _why_none_is_available() -> list[str]:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return []
    found = re.match(r"(.+), (\d+)\.", _ask_the_driver())
    if not found:
        return []
    card, driver = found[1], int(found[2])
    unused = f"{card} is not used: torch {torch.__version__}"
    build = NEWER_BUILD if driver >= OLDEST_DRIVER[13] else OLDER_BUILD
    if torch.version.cuda is None:
        return [f"{unused} was built without CUDA. Install a build with it: {build}"]
    needed = OLDEST_DRIVER.get(int(torch.version.cuda.partition(".")[0]), 0)
    if driver >= needed:
        return [
            f"{unused} cannot start CUDA. Check CUDA_VISIBLE_DEVICES, and see what this says: "
            "python -c 'import torch; torch.cuda.init()'"
        ]
    other = f", or install another build: {build}" if driver >= OLDEST_DRIVER[12] else ""
    return [
        f"{unused} is built for CUDA {torch.version.cuda}, which needs driver {needed} or newer, "
        f"and this machine has {driver}. Update the driver{other}"
    ]


def _ask_the_driver() -> str:
    """A line for each card, such as "Tesla V100, 535.104.05"."""
    command = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""

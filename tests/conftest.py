"""Shared by all tests."""

import os


def pytest_configure(config):
    """Give each of xdist's workers one core, so that it starts one process and not one a core."""
    if hasattr(config, "workerinput") and hasattr(os, "sched_setaffinity"):
        cores, place = sorted(os.sched_getaffinity(0)), int(config.workerinput["workerid"][2:])
        os.sched_setaffinity(0, {cores[place % len(cores)]})

"""Our speed beside the alternatives', and that of each feature: `python -m benchmarks.speed`."""

import argparse
import os
import subprocess
import sys
from importlib import import_module

PARTS = ("passes", "studies", "mixtures", "features", "commands")
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
    parser.add_argument("--avx2", action="store_true", help="hold all sides to AVX2")
    part, is_held = vars(parser.parse_args()).values()
    os.environ.update(AVX2 if is_held else {})
    if part is None:
        for part in PARTS:
            subprocess.run([sys.executable, "-m", "benchmarks.speed", part], check=True)
    else:
        if part != "commands":  # one core for all, set before any library counts them
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        import_module(f"benchmarks.parts.{part}").main()

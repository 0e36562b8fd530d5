"""Seeded damage to a dump's file, whose headers and compressed pages C libraries read.

python -m tests.scenarios.damage_files FIRST_SEED COUNT
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from fixtures.lab.dumps import dump_for
from fixtures.lab.scenario import load_scenarios

FORMATS = ("vmcore", "vmcore.zlib", "vmcore.elf", "vmcore.flat", "vmcore.flat-elf")
SECONDS_ALLOWED = 30


def spoil(data, chance):
    """Cut the file short, or overwrite parts of it. Headers are small, so favour the beginning."""

    def place():
        return chance.randrange(min(len(data), 1 << chance.choice([7, 9, 13, 17, 21, 40])))

    if chance.random() < 0.25:
        return data[: chance.choice([place(), chance.randrange(len(data))])]
    for _ in range(chance.choice([1, 1, 4, 32])):
        at, size = place(), chance.choice([1, 4, 8, 4096])
        junk = chance.choice([chance.randbytes(size), bytes(size), b"\xff" * size])
        data[at : at + size] = junk
    return data


def check(seed, scratch):
    """Run the command on a damaged kdump of a hang. Return how it came out."""
    dump = dump_for(load_scenarios()["kdump-uverbs"], "6.1").with_name(FORMATS[seed % len(FORMATS)])
    (scratch / "vmcore").write_bytes(spoil(bytearray(dump.read_bytes()), random.Random(seed)))
    command = [Path(sys.executable).with_name("rdmacore-pm"), "analyze", "--format", "json"]
    done = subprocess.run(
        [*command, scratch / "vmcore"], capture_output=True, text=True, timeout=SECONDS_ALLOWED
    )
    assert "Traceback" not in done.stderr, done.stderr.splitlines()[-1]
    if done.returncode == 2:
        return "the reader crashed" if "ended with SIG" in done.stderr else "refused"
    verdict = json.loads(done.stdout)["verdict"]
    assert verdict != "healthy", "a hang turned healthy"
    return verdict


def main():
    first, count = map(int, sys.argv[1:])
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(first, first + count):
            try:
                outcomes[check(seed, Path(scratch))] += 1
            except (AssertionError, ValueError, subprocess.TimeoutExpired) as error:
                outcomes["FAILED"] += 1
                print(f"seed {seed}: {error!r}", flush=True)
    print(dict(outcomes))
    return outcomes["FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main())

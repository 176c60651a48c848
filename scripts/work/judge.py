#!/usr/bin/env python3
"""Usage: scripts/work/judge.py [DROPSTAT]

Sets each change of cases.py in `work` against the same change in cachegrind's instructions. The
status is 1 if a sign is wrong, or if under 90% are within a factor of two. Counting takes a quarter
of an hour, and is kept for the next run. It needs valgrind and a deb-src entry.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from cases import CACHE, ROOT, Compile, for_judging

# Smaller changes in instructions are listed, and not judged.
LEAST = 0.01


def instructions(compile: Compile) -> int:
    kept = CACHE / f"{compile.key()}.instructions"
    if not kept.exists():
        with compile.command() as (command, folder, _):
            tool = "valgrind,--tool=cachegrind,--cache-sim=no,--cachegrind-out-file=/dev/null"
            said = subprocess.run(
                [*command, "-wrapper", tool], cwd=folder, check=True, capture_output=True, text=True
            )
            kept.write_text(re.findall(r"I +refs: +([\d,]+)", said.stderr)[0].replace(",", ""))
    return int(kept.read_text())


def work(compile: Compile, dropstat: Path) -> int:
    with compile.command() as (command, folder, scratch):
        recording = str(scratch / "recording")
        run = [str(dropstat), "run", "--only", "work", "-o", recording, "--", *command]
        subprocess.run(run, cwd=folder, check=True, capture_output=True)
        report = [str(dropstat), "report", recording, "--measure=work", "--format=json"]
        rows: list[dict[str, int]] = json.loads(subprocess.check_output(report))
        return sum(row["work"] for row in rows)


def main() -> int:
    dropstat = Path(
        sys.argv[1] if len(sys.argv) > 1 else ROOT / "target/release/dropstat"
    ).resolve()
    changes = for_judging()
    compiles = list(dict.fromkeys(it for change in changes for it in (change.old, change.new)))
    for compile in compiles:
        compile.folder()
    pool = ThreadPoolExecutor(os.cpu_count())
    true = dict(zip(compiles, pool.map(instructions, compiles), strict=True))
    ours = dict(zip(compiles, pool.map(lambda it: work(it, dropstat), compiles), strict=True))
    ratios = []
    print(f"{'cachegrind':>10} {'work':>8}  change")
    for change in changes:
        truth, estimate = (it[change.new] / it[change.old] - 1 for it in (true, ours))
        print(f"{truth:+10.1%} {estimate:+8.1%}  {change.kind}: {change.what}, in {change.old}")
        if abs(truth) > LEAST:
            ratios.append(estimate / truth)
    signs, near = sum(it > 0 for it in ratios), sum(0.5 <= it <= 2 for it in ratios)
    print(
        f"Of {len(ratios)} changes over 1%, {signs} have the right sign and {near} are within 2x."
    )
    for what, all in [("changes", ratios), ("totals", [ours[it] / true[it] for it in compiles])]:
        print(f"Ratio of {what}: {min(all):.2f} to {max(all):.2f}, median {median(all):.2f}")
    return int(signs < len(ratios) or near < 0.9 * len(ratios))


if __name__ == "__main__":
    sys.exit(main())

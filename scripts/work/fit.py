#!/usr/bin/env python3
"""Fits the weights of `work`, and writes them into the library's source.

It builds the library with the feature `work-terms`, and runs each compile of cases.py under the
Valgrind tool icount.c, which gives every stretch its true instructions. That takes a quarter of an
hour, and is kept for the next run. It needs Debian 12 on x86-64, valgrind and a deb-src entry.
"""

import os
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from math import log2
from pathlib import Path

from cases import CACHE, ROOT, Compile, for_fitting

TARGET = ROOT / "src/gcc/measures/activity/meter/fitted.rs"
VALGRIND = Path("/usr/lib/x86_64-linux-gnu/valgrind")
SCALE = 16
TERMS = [
    "one",
    "bytes",
    "lines",
    "tokens",
    "expanded",
    "operations",
    "statements",
    "large",
    "blocks",
    "back",
]
STRETCHES = {
    "StartUp": "bytes",
    "Target": "one",
    "Lexing": "one lines tokens expanded",
    "Reading": "one bytes lines tokens expanded",
    "Parsing": "bytes operations",
    "Instantiation": "bytes operations",
    "Analysis": "bytes statements",
    "EarlyDebug": "bytes statements",
    "Output": "bytes back",
    "LateDebug": "bytes back",
    "StreamOut": "bytes back",
    "Precompiling": "back",
}
PASS_TERMS = "one bytes statements large blocks"
# The costliest passes get weights of their own.
OWN_PASSES = 40
# A pass that seldom allocates would otherwise make much of one table that doubles.
MOST_FOR_A_BYTE = 150.0
ROUNDS = 400

# The instructions, and then the terms.
Row = list[float]


def build_tools() -> None:
    tool = CACHE / "icount"
    tool.mkdir(parents=True, exist_ok=True)
    options = "-O2 -fno-stack-protector -fno-builtin -static -nostdlib -u _start -DVGO_linux"
    options += " -DVGA_amd64 -DVGP_amd64_linux -isystem /usr/include/valgrind"
    libraries = [VALGRIND / f"lib{it}-amd64-linux.a" for it in ("coregrind", "vex", "gcc-sup")]
    link: list[str | Path] = [
        "-Wl,-Ttext-segment=0x58000000",
        *libraries,
        "-lgcc",
        "-o",
        tool / "icount-amd64-linux",
    ]
    subprocess.run(
        ["gcc", *options.split(), Path(__file__).with_name("icount.c"), *link], check=True
    )
    for needed in ("vgpreload_core-amd64-linux.so", "default.supp"):
        (tool / needed).write_bytes((Path("/usr/libexec/valgrind") / needed).read_bytes())
    cargo = "cargo build --release --lib --no-default-features --features work-terms --target-dir"
    subprocess.run([*cargo.split(), CACHE / "target"], cwd=ROOT, check=True)


def log_of(compile: Compile) -> Path:
    log = CACHE / f"{compile.key()}.terms"
    if not log.exists():
        with compile.command() as (command, folder, scratch):
            settings = {
                "VALGRIND_LIB": CACHE / "icount",
                "LD_PRELOAD": CACHE / "target/release/libdropstat.so",
                "DROPSTAT_DIR": scratch / "recording",
                "DROPSTAT_MEASURES": "work",
                "DROPSTAT_TERMS": scratch / "terms",
            }
            wrapper = ["-wrapper", "valgrind.bin,--tool=icount,--log-file=/dev/null"]
            environment = os.environ | {name: str(value) for name, value in settings.items()}
            subprocess.run([*command, *wrapper], cwd=folder, env=environment, check=True)
            log.write_bytes((scratch / "terms").read_bytes())
    return log


def read(log: Path) -> dict[str, list[Row]]:
    """Adds up stretches of one name and a like size. Each compile counts as much as any other."""
    sums: dict[tuple[str, int], Row] = defaultdict(lambda: [0.0] * (1 + len(TERMS)))
    for place, line in enumerate(log.read_text().splitlines()):
        name, *numbers = line.split("\t")
        row = [float(it) for it in numbers]
        size = int(log2(1 + row[1 + TERMS.index("statements")]) / 2)
        key = (
            name,
            place // (16 if name in ("Parsing", "Instantiation") else 1)
            if name in STRETCHES
            else size,
        )
        sums[key] = [a + b for a, b in zip(sums[key], row, strict=True)]
    total = sum(row[0] for row in sums.values())
    rows = defaultdict(list)
    for (name, _), row in sums.items():
        rows[name].append([it / total for it in row])
    return rows


def fit(rows: list[Row], terms: str, most_for_a_byte: float) -> list[float]:
    """The likeliest weights if errors grow as a Poisson count's do. None is negative."""
    places = [1 + TERMS.index(it) for it in terms.split()]
    sums = {place: sum(row[place] for row in rows) for place in places}
    whole = sum(row[0] for row in rows)
    weights = {place: whole / len(places) / it for place, it in sums.items() if it > 0}
    for _ in range(ROUNDS):
        ratios = [row[0] / (sum(row[at] * it for at, it in weights.items()) or 1) for row in rows]
        for place in weights:
            blame = sum(row[place] * ratio for row, ratio in zip(rows, ratios, strict=True))
            most = most_for_a_byte if TERMS[place - 1] == "bytes" else float("inf")
            weights[place] = min(most, weights[place] * blame / sums[place])
    return [weights.get(place, 0.0) for place in range(1, 1 + len(TERMS))]


def main() -> None:
    build_tools()
    compiles = for_fitting()
    for compile in compiles:
        compile.folder()
    rows: dict[str, list[Row]] = defaultdict(list)
    for log in ThreadPoolExecutor(os.cpu_count()).map(log_of, compiles):
        for name, more in read(log).items():
            rows[name] += more
    # GCC 12 sets its target up after this pass, if there is any code to make.
    rows["Target"] = [it for it in rows.pop("simdclone/t") if it[1 + TERMS.index("statements")]]
    shares = Counter({name: sum(row[0] for row in it) for name, it in rows.items() if "/" in name})
    own = sorted(name for name, _ in shares.most_common(OWN_PASSES))

    def spelt(rows: list[Row], terms: str = PASS_TERMS, most: float = MOST_FOR_A_BYTE) -> str:
        return str([round(SCALE * weight) for weight in fit(rows, terms, most)])

    def of_kind(ending: str) -> str:
        names = [name for name in rows if name.endswith(ending) and name not in own]
        return spelt([row for name in names for row in rows[name]])

    lines = [
        "//! Written by `scripts/work/fit.py`, from Debian 12's GCC 12.2 on x86-64.\n",
        "use super::terms::{Stretch, Weights, name};\n",
        "#[inline(always)]\npub fn of_stretch(stretch: Stretch) -> &'static Weights {",
        "    match stretch {",
        *(
            f"        Stretch::{it} => &{spelt(rows[it], terms)},"
            for it, terms in STRETCHES.items()
        ),
        "    }\n}\n",
        f"pub static TREE_PASS: Weights = {of_kind('/t')};",
        f"pub static RTL_PASS: Weights = {of_kind('/r')};",
        f"pub static NAMELESS_PASS: Weights = {of_kind('*')};\n",
        "/// Each with whether it works on RTL.",
        f"pub static PASSES: [([u8; 24], bool, Weights); {len(own)}] = [",
        *(
            f'    (name("{it[:-2]}"), {str(it[-1] == "r").lower()}, {spelt(rows[it])}),'
            for it in own
        ),
        "];\n",
    ]
    TARGET.write_text("\n".join(lines))


if __name__ == "__main__":
    main()

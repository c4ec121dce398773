#!/usr/bin/env python3
"""Builds the native baselines that this machine has compilers for, runs each in turn with
`alpaka bench`, and prints the ratios."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent

# Far more than any cache holds: some servers have 300 MiB.
SIZE = 1 << 27

Rates = dict[str, float]


@dataclass(frozen=True)
class Baseline:
    name: str
    device: str
    compiler: str
    flags: list[str]
    source: str
    environment: dict[str, str] = field(default_factory=dict)


BASELINES = [
    Baseline(
        name="cuda",
        device="cuda:0",
        compiler="nvcc",
        # OpenMP is only for the check on the host.
        flags=["-std=c++17", "-O3", "-arch=native", "-Xcompiler", "-fopenmp"],
        source="streams_cuda.cu",
    ),
    Baseline(
        name="openmp",
        device="cpu:0",
        compiler=os.environ.get("CXX", "g++"),
        flags=["-std=c++17", "-O3", "-march=native", "-fopenmp"],
        source="streams_openmp.cpp",
        environment={"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"},
    ),
]


def run(command: list[str], environment: dict[str, str] | None = None) -> str:
    """Gives a command's output, or ends the comparison: a wrong result has no ratio."""
    try:
        done = subprocess.run(command, env=os.environ | (environment or {}), capture_output=True, text=True)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def rates_of(results: list[dict]) -> Rates:
    return {result["workload"]: result["rate"] for result in results}


def run_alpaka(alpaka: str, arguments: list[str], folder: Path) -> dict:
    report = folder / "alpaka.json"
    run([alpaka, "bench", *arguments, "--json", str(report)])
    return json.loads(report.read_text())


def print_ratios(name: str, ours: list[Rates], theirs: list[Rates]) -> None:
    print(f"| workload | alpaka, GB/s | {name}, GB/s | ratio | lowest | highest |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for workload in ours[0]:
        if workload not in theirs[0]:
            continue
        our, their = ([rates[workload] for rates in side] for side in (ours, theirs))
        ratios = [a / b for a, b in zip(our, their)]
        print(
            f"| {workload} | {median(our):.1f} | {median(their):.1f} "
            f"| {median(ratios):.3f} | {min(ratios):.3f} | {max(ratios):.3f} |"
        )
    print(flush=True)


def compare(baseline: Baseline, options: argparse.Namespace, folder: Path) -> None:
    size = str(options.size)
    selection = ["--device", baseline.device]
    if options.workload:
        selection += ["--workload", options.workload]
    # A tiny run lets the tool refuse bad options, and spell out the workloads' names.
    probe = run_alpaka(options.alpaka, [*selection, "--quick", "--size", "1"], folder)
    program = str(folder / baseline.name)
    run([baseline.compiler, *baseline.flags, str(HERE / baseline.source), "-o", program])

    ours: list[Rates] = [{} for _ in range(options.rounds)]
    theirs: list[Rates] = [{} for _ in range(options.rounds)]
    for turn in range(options.rounds):
        print(f"{baseline.name}: round {turn + 1} of {options.rounds}", file=sys.stderr, flush=True)
        # The two sides of a ratio run back to back, and take turns to go first, so that drift cancels.
        for workload in rates_of(probe["results"]):
            for is_ours in (turn % 2 == 0, turn % 2 == 1):
                if is_ours:
                    arguments = ["--device", baseline.device, "--workload", workload, "--size", size]
                    ours[turn] |= rates_of(run_alpaka(options.alpaka, arguments, folder)["results"])
                else:
                    lines = run([program, size, workload], baseline.environment).splitlines()
                    theirs[turn] |= rates_of([json.loads(line) for line in lines])

    device = probe["hardware"]["devices"][0]
    print(f"{device['name']} ({device['runtime']}), {device['compute_units']} compute units")
    print(f"{size} elements, {options.rounds} rounds, against {baseline.compiler} {' '.join(baseline.flags)}\n")
    print_ratios(baseline.name, ours, theirs)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("alpaka", help="the tool, built with --release")
    parser.add_argument("--baseline", choices=[baseline.name for baseline in BASELINES], help="only this one")
    parser.add_argument("--workload", help="as for `alpaka bench`")
    parser.add_argument("--size", type=positive, default=SIZE, help="elements in each array (default: 2^27)")
    parser.add_argument("--rounds", type=positive, default=3, help="runs of each side (default: 3)")
    options = parser.parse_args()

    listed = run([options.alpaka, "ls"]).splitlines()
    compared = False
    for baseline in BASELINES:
        if options.baseline not in (None, baseline.name):
            continue
        if not shutil.which(baseline.compiler):
            print(f"{baseline.name}: skipped, as {baseline.compiler} is not on PATH\n")
        elif not any(line.startswith(f"{baseline.device} ") for line in listed):
            print(f"{baseline.name}: skipped, as `alpaka ls` shows no {baseline.device}\n")
        else:
            with tempfile.TemporaryDirectory() as folder:
                compare(baseline, options, Path(folder))
            compared = True
    if not compared:
        sys.exit("no baseline could be run")


if __name__ == "__main__":
    main()

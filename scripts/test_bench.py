"""Runs the scripts on tiny populations. python3 -m unittest discover scripts"""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from benchlib import suites
from benchlib.measure import Case, Run
from benchlib.report import summarise

BENCH = [sys.executable, str(Path(__file__).with_name("bench"))]
if "BENCH_PROGRAMS" in os.environ:
    BENCH.append(f"--programs={os.environ['BENCH_PROGRAMS']}")


class Bench(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def peer(self, name: str, script: str) -> Path:
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def rows(self, name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((self.folder / f"{name}.csv").read_text().splitlines()))

    def test_every_suite_writes_its_table_with_peers_beside_us(self) -> None:
        steady = self.peer("boids", 'echo "agent_steps=$(($2 * $4 + 1)) neighbours=3.5"')
        broken = self.peer("other", "exit 3")
        options = ["--shrink=100", "--repeats=1", "--max-threads=2", f"--out={self.folder}"]
        peers = [f"--peer=steady={steady}", f"--peer=broken-wsg={broken}", f"--baseline={self.folder}"]
        self.peer("virusnetwork", "true")
        self.peer("boltzmann", "true")
        done = subprocess.run(BENCH + options + peers, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)

        ours, by_hand, peer, our_animals, animals_by_hand, failed = self.rows("headline")
        self.assertAlmostEqual(float(by_hand["neighbours"]), 32, delta=3)
        self.assertAlmostEqual(int(animals_by_hand["agent_steps"]) / int(our_animals["agent_steps"]), 1, delta=0.1)
        self.assertEqual((ours["program"], ours["agent_steps"]), ("krab", "64000"))
        self.assertAlmostEqual(float(ours["neighbours"]), 32, delta=3)
        self.assertEqual((peer["model"], peer["agent_steps"], peer["neighbours"]), ("flockers", "64001", "3.5"))
        self.assertEqual((failed["seconds"], failed["error"]), ("", "exited with 3"))
        self.assertEqual([len(self.rows(name)) for name in ("strong", "size", "ablation")], [12, 24, 13])
        self.assertTrue(all(0 < float(row["serial_percent"]) < 100 for row in self.rows("serial_share")))
        for suite in ("rounds", "contacts"):
            self.assertEqual([float(row["ratio"]) > 0 for row in self.rows(suite)], [True] * 4)
        self.assertEqual(len(self.rows("contacts_by_size")), 2)
        self.assertEqual([len(self.rows(name)) for name in ("rounds_serial_share", "rounds_by_size")], [2, 2])
        self.assertEqual(len(list(self.folder.glob("*.png"))), 5)

    def test_bad_peers_are_refused_with_the_remedy(self) -> None:
        vague = self.peer("model", "true")
        for peer, remedy in [
            ("x", "NAME=PATH"),
            (f"-x={vague}", "NAME"),
            ("x=missing", "build it"),
            (f"x={vague}", "`wsg`"),
        ]:
            done = subprocess.run([*BENCH, f"--peer={peer}"], capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(remedy, done.stderr.splitlines()[-1])

    def test_summaries_are_medians(self) -> None:
        case = Case("flockers", 1, 10, 10, 10)
        runs = [Run(case, "krab", seconds, agent_steps=100) for seconds in (9.0, 1.0, 2.0)] + [Run(case, "peer", 8.0)]
        ours, peer = summarise(runs)
        self.assertEqual((ours["seconds"], ours["ns_per_agent_step"], peer["krab_over_this"]), (2.0, 2e7, 0.25))

    def test_ladders_keep_the_density_and_end_at_all_threads(self) -> None:
        self.assertEqual(suites.thread_ladder(12), [1, 2, 4, 8, 12])
        for case in (case for suite in ("weak", "size") for group in suites.groups(suite, 12, 1) for case in group):
            self.assertAlmostEqual(case.agents / case.dim**2, 0.1, delta=0.001)

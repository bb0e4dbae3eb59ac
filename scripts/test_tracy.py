"""Which client scripts/profile builds for an installed Tracy."""

import unittest

from benchlib import cargo, tracy
from benchlib.measure import Failure


class Clients(unittest.TestCase):
    def test_a_stated_version_is_used_and_none_means_the_oldest(self) -> None:
        self.assertEqual(tracy.release_of("tracy-capture 0.14.0 / abc\n\nUsage"), "0.14.0")
        self.assertEqual(tracy.release_of("Usage: capture -o output.tracy"), "0.13")
        self.assertRaisesRegex(Failure, "no client for Tracy 9.0.0", tracy.release_of, "tracy-capture 9.0.0")

    def test_the_newest_is_the_locked_one_and_the_manual_lists_all(self) -> None:
        newest = next(iter(tracy.CLIENTS.values()))
        lock = (cargo.ROOT / "Cargo.lock").read_text(encoding="utf-8")
        self.assertIn(f'name = "tracy-client"\nversion = "{newest}"', lock)
        manual = (cargo.ROOT / "docs/profiling.md").read_text(encoding="utf-8")
        for row in (tracy.CLIENTS.keys(), tracy.CLIENTS.values()):
            self.assertIn(" | ".join(row), manual)

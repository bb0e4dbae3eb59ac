"""The structure check finds each broken rule in a small made-up crate. python3 -m unittest discover scripts"""

import tempfile
import unittest
from pathlib import Path

from structure import faults

SOUND = {
    "lib.rs": "mod base; mod storage; pub use self::storage::Store;",
    "base/mod.rs": "mod error; pub use self::error::Error;",
    "base/error.rs": '// See crate::storage::Store.\npub struct Error; const TEXT: &str = "crate::storage::Store";',
    "storage/mod.rs": "mod rows; mod store; pub use self::store::Store;",
    "storage/rows.rs": "use super::Store; fn count(world: &World) { world.storages(); }",
    "storage/store.rs": "use crate::base::Error; use super::rows::count; pub struct Store;",
}


def check(crate: str, changes: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as root:
        for name, code in (SOUND | changes).items():
            file = Path(root, crate, "src", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code)
        return "\n".join(faults(Path(root)))


class Structure(unittest.TestCase):
    def test_files_of_one_folder_may_use_each_other(self) -> None:
        self.assertEqual(check("krab-core", {}), "")

    def test_a_circle_is_found_however_the_path_is_written(self) -> None:
        for code in [
            "use crate::storage::Store;",
            "use crate::{base::Error, storage::{self, Store as Other}};",
            "use super::super::storage::*;",
            "use crate::Store;",
            "pub(crate) use crate::storage::Store;",
            "fn make() { crate::storage::Store::new(); }",
        ]:
            self.assertIn("base -> storage -> base", check("krab-other", {"base/error.rs": code}), code)

    def test_a_circle_is_found_between_a_nested_folder_and_a_file(self) -> None:
        nested = {
            "storage/deep/mod.rs": "mod inner;",
            "storage/deep/inner.rs": "use crate::storage::Store;",
            "storage/store.rs": "use super::deep::inner::Inner;",
        }
        self.assertIn("storage/deep -> storage/store -> storage/deep", check("krab-core", nested))

    def test_a_layer_may_not_use_a_higher_one_even_without_a_circle(self) -> None:
        upward = {"model/mod.rs": "pub struct Model;", "base/error.rs": "use crate::model::Model;"}
        self.assertIn("`base` uses `model`", check("krab-core", upward))
        self.assertIn("`extra` is no layer", check("krab-core", {"extra.rs": ""}))

    def test_tables_and_ranks_are_reached_only_from_their_files(self) -> None:
        self.assertIn("bevy's tables", check("krab-core", {"base/error.rs": "fn f() { world.storages(); }"}))
        self.assertIn("world is split", check("krab-core", {"storage/rows.rs": "fn f() { ranks.is_split(); }"}))

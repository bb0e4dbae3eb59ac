"""Checks the rules of docs/architecture.md that the compiler does not. python3 scripts/structure.py"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A module's path within its crate, such as ("grid", "bags", "store").
Module = tuple[str, ...]
# For each file or folder, the ones beside it that it uses, each with a file that does so.
Graph = dict[Module, dict[Module, Path]]

# The folders of krab-core. Each may use only those before it.
CORE_LAYERS = (
    "base",
    "encoding",
    "context",
    "storage",
    "lifecycle",
    "access",
    "snapshot",
    "messaging",
    "schedule",
    "distributed",
    "model",
    "plugin",
)

# What only some files may do: the code that shows it, a pattern for their paths, and the remedy.
CONFINED = (
    (
        r"\.storages\(|\.archetypes?\(|bevy_ecs::(storage|archetype|ptr)\b",
        r"^krab-core/src/storage/",
        "touches bevy's tables; add a method to `storage`",
    ),
    (
        r"\bis_split\b",
        r"^krab-core/src/distributed/|/(ranks|halo)\.rs$",
        "asks whether the world is split; call a method of `Ranks`, which does nothing in a single process",
    ),
)

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|r(#+)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
USE = re.compile(r"(\bpub(?:\([\w :]+\))? )?\buse ([^;]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
UNIT_TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)


def code_of(file: Path) -> str:
    """The file without comments, literals and unit tests."""
    return UNIT_TESTS.sub("", COMMENT_OR_LITERAL.sub("", file.read_text(encoding="utf-8")))


def expand(tree: str) -> Iterator[Module]:
    """Each path in a `use` tree such as `a::{b, c::{d, e}}`."""
    prefixes: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r"\bas \w+", "", tree)) + [","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path += (token,)
            continue
        elif path:
            yield prefixes[-1] + path
        if token == "}":
            prefixes.pop()
        path = ()


class Crate:
    """The modules of one crate, and what each refers to."""

    def __init__(self, source: Path) -> None:
        self.files: dict[Module, Path] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            self.files[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = file
        self.imports: dict[Module, Module] = {}
        self.references: list[tuple[Module, Module]] = []
        for module, file in self.files.items():
            self.scan(module, code_of(file))

    def scan(self, module: Module, code: str) -> None:
        used = [tuple(path.split("::")) for path in PATH.findall(USE.sub("", code))]
        for visibility, tree in USE.findall(code):
            for path in expand(tree):
                if target := self.absolute(module, path):
                    self.imports[(*module, path[-1])] = target
                # A folder that only passes on what lies in it does not depend on it.
                if not (visibility and target and target[: len(module)] == module):
                    used.append(path)
        self.references += [(module, target) for path in used if (target := self.absolute(module, path))]

    def absolute(self, module: Module, path: Module) -> Module | None:
        """The path from the crate's root, or None if it leads to another crate or starts at a type."""
        if path[0] == "crate":
            return path[1:]
        if path[0] not in ("self", "super") and (*module, path[0]) not in self.files:
            return None
        for name in path:
            module = module[:-1] if name == "super" else module if name == "self" else (*module, name)
        return module

    def owner(self, path: Module) -> Module:
        """The module that defines what `path` names, behind any re-exports."""
        seen = set()
        while True:
            depth = max(length for length in range(len(path) + 1) if path[:length] in self.files)
            item = path[: depth + 1]
            if item in seen or item not in self.imports:
                return path[:depth]
            seen.add(item)
            path = self.imports[item]

    def graph(self) -> Graph:
        """A folder's own mod.rs counts as one of the files in it."""
        edges: Graph = {}
        for module, path in self.references:
            user, used = (*module, "mod"), (*self.owner(path), "mod")
            depth = next((at for at, (a, b) in enumerate(zip(user, used, strict=False)) if a != b), None)
            if depth is not None:
                edges.setdefault(user[: depth + 1], {}).setdefault(used[: depth + 1], self.files[module])
        return edges

    def is_folder(self, node: Module) -> bool:
        return any(module[:-1] == node for module in self.files)


def cycle_through(start: Module, graph: Graph) -> list[Module] | None:
    """The shortest way from `start` back to it."""
    ways = [[start]]
    seen = set()
    for way in ways:
        for step in graph.get(way[-1], {}):
            if step == start:
                return [*way, step]
            if step not in seen:
                seen.add(step)
                ways.append([*way, step])
    return None


def cycles(crate: Crate) -> Iterator[str]:
    graph = crate.graph()
    for folder in filter(crate.is_folder, graph):
        if way := cycle_through(folder, graph):
            names = " -> ".join("/".join(node) for node in way)
            yield f"{graph[way[0]][way[1]]}: imports go in a circle, {names}; move what they share to a lower file"


def layer_faults(core: Crate) -> Iterator[str]:
    for module, file in core.files.items():
        if len(module) == 1 and module[0] not in CORE_LAYERS:
            yield f"{file}: `{module[0]}` is no layer; move it into one, or add it to CORE_LAYERS"
    graph = core.graph()
    for height, layer in enumerate(CORE_LAYERS):
        for (used,), file in graph.get((layer,), {}).items():
            if used in CORE_LAYERS[height + 1 :]:
                yield f"{file}: `{layer}` uses `{used}`, which lies above it; move the item down, or call it through a trait"


def faults(root: Path) -> Iterator[str]:
    """Each broken rule in the framework's crates under `root`."""
    for source in sorted(root.glob("krab-*/src")):
        crate = Crate(source)
        yield from cycles(crate)
        if source.parent.name == "krab-core":
            yield from layer_faults(crate)
        for file in crate.files.values():
            for code, allowed, remedy in CONFINED:
                if re.search(code, code_of(file)) and not re.search(allowed, file.relative_to(root).as_posix()):
                    yield f"{file}: it {remedy}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parent.parent)) or None)

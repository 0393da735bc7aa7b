"""Digests of the installed code that a stage depends on, which DVC cannot see."""

import ast
import hashlib
import importlib.util
from collections.abc import Iterator
from functools import cache
from pathlib import Path

OURS = ("stereoforge", "stages")


@cache
def _source(module: str) -> Path | None:
    """A module's file, found without importing it."""
    package, *parts = module.split(".")
    spec = importlib.util.find_spec(package) if package in OURS else None
    if spec is None or spec.origin is None:
        return None
    stem = Path(spec.origin).parent.joinpath(*parts)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))


@cache
def _read(module: str) -> tuple[bytes, frozenset[str]]:
    """A module's digest, and the modules of ours that it imports. Comments and layout do not count."""
    path = _source(module)
    assert path is not None
    tree, parent = ast.parse(path.read_bytes(), path), module.rpartition(".")[0]
    extras = (path.with_suffix(suffix) for suffix in (".html", ".txt"))  # a template or a list is part of its module
    content = ast.dump(tree).encode() + b"".join(extra.read_bytes() for extra in extras if extra.is_file())
    names = {parent, *_imported_names(tree, module if path.stem == "__init__" else parent)}
    return hashlib.sha256(content).digest(), frozenset(name for name in names if _source(name))


def imported_modules(module: str) -> set[str]:
    """`module` and every module of ours that it imports, at any depth and from inside functions too."""
    found, waiting = set[str](), {module}
    while waiting:
        found |= waiting
        waiting = {name for each in waiting for name in _read(each)[1]} - found
    return found


def code_digest(module: str) -> str:
    return hashlib.sha256(b"".join(_read(name)[0] for name in sorted(imported_modules(module)))).hexdigest()


def edited_since(moment: float) -> bool:
    """Whether any file of ours was; which is far quicker to tell than a digest."""
    folders = (path.parent for package in OURS if (path := _source(package)))
    return any(path.stat().st_mtime > moment for folder in folders for path in folder.glob("**/*.py"))


def current_digest(module: str) -> str:
    _read.cache_clear()
    return code_digest(module)

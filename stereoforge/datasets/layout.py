"""Finding a dataset's files. Partners are derived from a file's name, never from its place in a sorted list."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from stereoforge.io.tree import Tree
from stereoforge.sample import POSITIONS

VIEWS = (*POSITIONS, "reference")
FIELD = re.compile(r"\{(\w+)\}")
Value = TypeVar("Value")


class Entry(NamedTuple):
    """Where one sample is. Indices of shards store these fields as JSON."""

    name: str
    files: dict[str, str]  # by role: the views, `truth`, and whatever else its reader knows
    options: Mapping[str, Any] = {}
    sequence: str = ""
    split: str = ""  # "train" or "test", where a user's files say so
    frame: int | None = None  # in a video or an archive
    base: str = ""  # the folder in which its dataset begins
    lacks: tuple[str, ...] = ()  # the files without which it is no sample, though its truth may still be scored against

    @property
    def pictured(self) -> bool:
        return not self.files.keys().isdisjoint(("left", "right", "archive"))

    def read(self, role: str, reader: Callable[..., Value], *arguments: object) -> Value | None:
        return reader(self.files[role], *arguments) if role in self.files else None


class Layout:
    """A path for each role, or several to try in turn, with `{fields}` that identify a sample.

    A field matches within one name, unless `where` gives its pattern. `name` may also use `{base}`: the folders between
    the data root and the dataset. Views and `needed` roles are required. A `common` layout is one that users' own
    files could have by chance, so it counts only if there is truth too.
    """

    def __init__(
        self,
        name: str,
        *,
        sequence: str = "",
        where: Mapping[str, str] = {},
        options: Mapping[str, Any] = {},
        needed: tuple[str, ...] = (),
        common: bool = False,
        **paths: str | tuple[str, ...],
    ) -> None:
        self.name, self.sequence, self.where, self.options, self.common = name, sequence, where, options, common
        self.paths = {role: (each,) if isinstance(each, str) else each for role, each in paths.items()}
        self.needed = [role for role in paths if role in VIEWS or role in needed]

    def __call__(self, tree: Tree) -> Iterator[Entry]:
        wanted = set(FIELD.findall(self.paths["left"][0]))
        anchors = [path for role in ("left", "right", "truth") for path in self.paths.get(role, ())]
        places: dict[tuple[str, ...], dict[str, str]] = {}
        for path in anchors:
            if set(FIELD.findall(path)) == wanted:
                places |= dict(self._matches(tree, path))
        entries = [self._entry(tree, key[0], fields) for key, fields in sorted(places.items())]
        if not self.common or any({"left", "truth"} <= entry.files.keys() for entry in entries):
            yield from entries

    def _pattern(self, template: str) -> str:
        seen, pieces = set(), FIELD.split(template)
        for index, piece in enumerate(pieces):
            if index % 2:
                pieces[index] = f"(?P={piece})" if piece in seen else f"(?P<{piece}>{self.where.get(piece, '[^/]+')})"
                seen.add(piece)
            else:
                pieces[index] = re.escape(piece)
        return "".join(pieces)

    def _matches(self, tree: Tree, template: str) -> Iterator[tuple[tuple[str, ...], dict[str, str]]]:
        folders, slash, file = template.rpartition("/")
        in_folder = re.compile(f"(?P<base>.*/){self._pattern(folders + slash)}")
        in_name, order = re.compile(self._pattern(file), re.IGNORECASE), sorted(set(FIELD.findall(template)))
        literal = max(FIELD.split(folders)[::2], key=len)
        for folder, names in tree.folders.items():
            if literal in folder and (place := in_folder.fullmatch(folder)):
                shared = place.groupdict()
                for named in filter(None, map(in_name.fullmatch, names)):
                    fields = shared | named.groupdict()
                    yield (fields["base"], *map(fields.__getitem__, order)), fields

    def _entry(self, tree: Tree, base: str, fields: dict[str, str]) -> Entry:
        files = {}
        for role, templates in self.paths.items():
            for template in templates:
                if path := tree.find(base + template.format_map(fields)):
                    files[role] = path
                    break
        lacks = tuple(base + self.paths[role][0].format_map(fields) for role in self.needed if role not in files)
        fields["base"] = base[len(tree.root) :]
        name, sequence = (each.format_map(fields).replace("/", "_") for each in (self.name, self.sequence))
        return Entry(name, files, self.options, sequence, base=base, lacks=lacks)

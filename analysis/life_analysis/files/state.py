"""Reads a checkpoint or a snapshot. The cells are read a part at a time, so the state may be larger than memory."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import AnalysisError, DamagedFile, TooLarge
from ..geometry import Region, RegionLike, Universe
from . import hdf5
from .cells import Block, Cells, Layer, Regions, bounds_of, count_bits, open_layer, parts_inside
from .checksum import finder_checksum, finish_checksum
from .tree import Tree
from .tree_layer import TreeLayer, read_box, read_tree

PathLike = str | os.PathLike[str]

# The most cells that are read at once. It is a multiple of 8, so that each Block starts on a whole byte.
BLOCK_CELLS = 1 << 23
TWIN = "twin/cells"
STATE_NAME = re.compile(r"(checkpoint|snapshot)-([0-9]{12,})\.h5")


@dataclass(frozen=True)
class State:
    """A checkpoint or a snapshot, as open_state gives it. The file is open only while cells are read.

    `checksum` is None for a large universe that HashLife has saved as its tree. Such a state has `tree_checksum`
    instead. `dataset` names the cells in the file, and differs only for a twin.
    """

    path: Path
    header: hdf5.Header
    generation: int
    population: int
    checksum: str | None
    dataset: str = field(default="cells", repr=False)
    tree_checksum: str | None = field(default=None, repr=False)

    @property
    def universe(self) -> Universe:
        return self.header.universe

    @cached_property
    def tree(self) -> Tree | None:
        """The tree that the file holds in place of cells, or None. A corrupt tree raises DamagedFile."""
        if self.checksum is not None:
            return None
        with hdf5.reading(self.path) as file:
            return read_tree(file, self.universe)

    @cached_property
    def bounds(self) -> Region:
        """The least rectangle around the cells that are not dead; all 0 if there are none."""
        if self.tree:
            return self.tree.bounds
        box = self.box
        return bounds_of(self.verified(self._read(box), box), box)

    @property
    def box(self) -> Region:
        """What the file covers: the universe, or on the plane a little more than the bounds."""
        with self.layer() as layer:
            return layer.box

    @property
    def chunks(self) -> Regions | None:
        """For a sparse state or a tree, the rectangles outside which all cells are dead. For any other state it is
        None."""
        with self.layer() as layer:
            return layer.chunks

    def region(self, wanted: RegionLike = None) -> Region:
        """Checks that a region lies in the universe, and returns it.

        None stands for the whole universe. On the plane it stands for the bounds, or for one cell if the plane is
        empty.
        """
        if wanted is None and self.universe.is_plane:
            return self.bounds if self.bounds.cells else Region(0, 0, 1, 1)
        return self.universe.region(wanted)

    def read(self, region: RegionLike = None) -> Cells:
        """The cells of (row, column, rows, columns), or all of them, as an array of states: 0 is dead, 1 alive."""
        if region is None and self.universe.is_plane and not self.bounds.cells:
            return dead_cells(self.bounds)
        area = self.region(region)
        cells = dead_cells(area)
        for block in self.occupied(area):
            cells[block.place] = block.unpack()
        return cells

    def blocks(self, region: RegionLike = None, row_step: int = 1) -> Iterator[Block]:
        """Yields every `row_step`-th row of a region in reading order, in Blocks of bounded size.

        If that reads every cell of the state, the checksum is checked too. A corrupt state then raises DamagedFile
        after the last Block.
        """
        return self._blocks(self.region(region), row_step, False)

    def occupied(self, region: RegionLike = None, row_step: int = 1) -> Iterator[Block]:
        """Is like `blocks`, but leaves out the empty space of a sparse state or a tree if `row_step` is 1."""
        return self._blocks(self.region(region), row_step, row_step == 1)

    def verify(self) -> None:
        """Raises DamagedFile unless the checksum, the population and the padding bits are right."""
        if self.tree:  # Reading the tree has checked it.
            return
        for _ in self.occupied(self.box):
            pass
        if twin := self.twin:
            twin.verify()

    @property
    def twin(self) -> "State | None":
        """The twin that start.damage has made, or None. The file does not store the twin's population, so that is
        -1."""
        if not self.universe.has_twin or self.dataset == TWIN:
            return None
        with hdf5.reading(self.path) as file:
            return replace(self, dataset=TWIN, population=-1, checksum=hdf5.text_attribute(file, "twin_checksum"))

    def verify_finder(self) -> None:
        """Raises DamagedFile unless the finder's data matches its checksum. A run that looks for a repeat stores that
        data in the group /search."""
        with hdf5.reading(self.path) as file:
            if "search_copies" not in file.attrs:
                return
            copies, stored = (hdf5.integer_attribute(file, name) for name in ("search_copies", "search_checksum"))
            numbers = hdf5.dataset(file, "search/numbers", np.int64, (None,))[:].tolist()
        box = self.box
        totals = [sum(self._sum(block, box) for block in self._read(box, f"search/cells_{copy}"))
                  for copy in range(copies)]
        if finder_checksum(totals, numbers) != stored:
            raise DamagedFile(f"{self.path}: corrupt: /search does not match its checksum")

    @contextmanager
    def layer(self, name: str = "", area: Region | None = None) -> Iterator[Layer | TreeLayer]:
        """Opens the file, and yields an object that reads any number of rectangles from it.

        `name` chooses other cells in the file than the state's own. With an `area`, the object's `chunks` may leave out
        the chunks outside that area.
        """
        with hdf5.reading(self.path) as file:
            if self.tree:
                box = read_box(file, self.universe)
                yield TreeLayer(self.tree, box, area or box)
            else:
                yield open_layer(file, self.universe, name or self.dataset)

    def _blocks(self, area: Region, row_step: int, skips_empty: bool) -> Iterator[Block]:
        blocks = self._read(area, self.dataset, row_step, skips_empty)
        return self.verified(blocks, area) if area == self.box and row_step == 1 else blocks

    def _read(self, area: Region, name: str = "", row_step: int = 1, skips_empty: bool = True) -> Iterator[Block]:
        with self.layer(name, area) as layer:
            if skips_empty and isinstance(layer, TreeLayer):
                yield from layer.occupied()
            elif skips_empty and layer.chunks is not None:
                pieces = parts_inside(layer.chunks, area)
                yield from layer.blocks(area, pieces, len(pieces))
            else:
                yield from layer.blocks(area, *bands(area, row_step), row_step)

    def _sum(self, block: Block, area: Region) -> int:
        return block.sum(self.universe.origin + area.row, self.universe.origin + area.column)

    def verified(self, blocks: Iterable[Block], area: Region) -> Iterator[Block]:
        """Passes on the Blocks of an area, which together must hold each cell that is not dead exactly once. After the
        last Block, it raises DamagedFile if they do not match the state's checksum or population."""
        if self.tree:  # Reading the tree has checked it.
            yield from blocks
            return
        total = population = 0
        for block in blocks:
            total += self._sum(block, area)
            if block.packed.any():
                population += count_bits(block.packed)
            yield block
        checksum = finish_checksum(total, self.generation, self.universe)
        if checksum != self.checksum:
            whose = "twin's " if self.dataset == TWIN else ""
            raise DamagedFile(f"{self.path}: corrupt: the {whose}checksum is {checksum}, "
                              f"but the file says {self.checksum}")
        if population != self.population and self.dataset != TWIN:
            raise DamagedFile(f"{self.path}: corrupt: the population is {population}, "
                              f"but the file says {self.population}")


def bands(area: Region, row_step: int = 1) -> tuple[Iterator[Region], int]:
    """Cuts an area into pieces of bounded size, in reading order, and also gives their number."""
    width = min(area.columns, BLOCK_CELLS)
    height = max(1, BLOCK_CELLS // max(width, 64)) * row_step
    tops, lefts = range(0, area.rows, height), range(0, area.columns, width)
    # itertools.product would store all the tops, of which a huge state has millions.
    return (Region(area.row + top, area.column + left, height, width).overlap(area)
            for top in tops for left in lefts), len(tops) * len(lefts)


def dead_cells(area: Region) -> Cells:
    """An array of dead cells for the area. Raises TooLarge if the machine has less memory than the array needs."""
    if area.cells > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise TooLarge(f"an array of {area.rows} x {area.columns} cells would take {area.cells / 2 ** 30:.0f} GiB, "
                       "which is more memory than this machine has; read a smaller region")
    return np.zeros(area[2:], np.uint8)


def generation_in_name(path: Path) -> int | None:
    match = STATE_NAME.fullmatch(path.name)
    return int(match[2]) if match else None


def state_paths(directory: Path, kind: str = "") -> list[Path]:
    """A directory's states, oldest first; `kind` may be "checkpoint" or "snapshot"."""
    paths = [p for p in directory.iterdir() if p.name.startswith(kind) and STATE_NAME.fullmatch(p.name)]
    return sorted(paths, key=lambda path: (generation_in_name(path), path.name))


def open_state(path: PathLike) -> State:
    """Opens a state file, or the newest state in a run's directory."""
    path = Path(path)
    if path.is_dir():
        paths = state_paths(path)
        if not paths:
            hint = "; in a study, study.keep_runs leaves a run for each member, and export --seed N gives its start"
            raise AnalysisError(f"{path}: holds no checkpoint or snapshot{hint * (path / 'study.h5').exists()}")
        path = paths[-1]
    with hdf5.reading(path) as file:
        header = hdf5.read_header(file, hdf5.STATE_FORMAT)
        generation, population = (hdf5.integer_attribute(file, name) for name in ("generation", "population"))
        if hdf5.TREE_CHECKSUM in file.attrs:
            read_box(file, header.universe)
            return State(path, header, generation, population, None,
                         tree_checksum=hdf5.text_attribute(file, hdf5.TREE_CHECKSUM))
        open_layer(file, header.universe)
        return State(path, header, generation, population, hdf5.text_attribute(file, "checksum"))

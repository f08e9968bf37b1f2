"""The engine of life-mpi as a Python object. docs/reference/library.md is its manual."""

import ctypes
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import AnalysisError, DamagedFile, ReadOnly
from ..exports.cells import SUFFIXES, export_state
from ..files.cells import Block, Cells, parts_inside
from ..files.output import suffix_of
from ..files.state import PathLike, bands, dead_cells, open_state, state_paths
from ..files.summary import Settled
from ..files.tree_layer import PackedTree
from ..files.verification import verify
from ..geometry import Region, RegionLike, Universe
from ..series import Counts, Series
from ..settings import DAMAGE, PATTERN, RULE, parse_settings
from . import liblife
from .handle import EngineFailed, Handle, encoded, passing, require_mpi
from .keywords import (CHANGEABLE, CHANGEABLE_KEYS, SETTING_KEYS, as_array, as_states, indexed_region, schedule,
                       spell_settings, whole)
from .packed_state import PackedState
from .read_only import read_only

if TYPE_CHECKING:
    from mpi4py.MPI import Comm

# A long series gets its memory in parts of this many rows, so that advance(10**12) can run until it is interrupted.
SERIES_PART = 1 << 20
# A larger universe is exported with life_export_compact, which can leave out its empty space.
MOST_CELLS_IN_ONE_PIECE = 1 << 23
# The powers of ten up to the last possible generation. With N rows per decade, a series has at most N times this many
# rows.
DECADES = 18  # up to the last generation
# The longest side of the picture that a notebook shows.
PICTURE_PIXELS = 512


class Simulation:
    """A universe that can be advanced, read, changed, copied, settled, counted and saved.

        sim = Simulation(size=512, density=0.375, seed=7)
        sim = Simulation(array, rule="B36/S23", boundary="dead")

    The keywords are the keys of [universe] and [start], and kernel, skip_settled, halo_depth and grid. `cells` is a
    2-D array that gives the size and all the cells; with two states, any value but 0 is alive. Bad input raises
    AnalysisError.

    With `comm`, an mpi4py communicator, the universe is spread over its ranks. All of them must then make the same
    calls in the same order; only `generation`, `universe` and `block` may be asked for by one alone.
    """

    _handle: Handle
    _universe: Universe
    _stopped_by: str | None = None

    def __init__(self, cells: ArrayLike | None = None, *, comm: "Comm | None" = None, **settings: object) -> None:
        spelt = spell_settings(settings)
        if "universe.rule" in spelt and _is_array(settings.get("pattern", settings.get("start.pattern"))):
            spelt = spell_settings(settings, _states_of(spelt))
        array = None if cells is None else as_array(cells)
        if array is not None:
            spelt = _settings_for_array(array.shape, spelt)
            # Writing the array afterwards would write it to the twin too, and so undo the damage. With a twin, the
            # array is therefore given as the pattern.
            if DAMAGE in spelt:
                spelt |= spell_settings({PATTERN: array}, _states_of(spelt) if RULE in spelt else 2)
        handle = Handle(has_mpi=comm is not None)
        pattern = os.path.expanduser(spelt.get("start.pattern", ""))
        if comm is not None:
            with _telling_corruption(Path(pattern), comm):
                handle.create("life_mpi_create_f", [_fortran_handle(comm)], spelt)
            handle.rank = comm.rank
        elif _is_hdf5(pattern):
            packed = PackedState.read(open_state(pattern))
            handle.create("life_create_with_pattern", [packed.for_engine()], spelt)
        else:
            handle.create("life_create", [], spelt)
        self._adopt(handle)
        if array is not None and not (DAMAGE in spelt and array.shape == self._universe.region()[2:]):
            try:
                self.cells = array
            except MemoryError as shortage:
                raise AnalysisError(f"not enough memory for the cells: {shortage}") from None

    @classmethod
    def load(cls, path: PathLike, *, comm: "Comm | None" = None, **settings: object) -> "Simulation":
        """Makes a simulation from a state file, or from the newest state in a run's directory.

        A corrupt file raises DamagedFile. The settings may say how to compute, as kernel does, but they cannot change
        the universe or its start.
        """
        handle = Handle(has_mpi=comm is not None)
        if comm is not None:
            newest = _newest_state(_path(path))
            with _telling_corruption(newest, comm):
                handle.create("life_mpi_load_f", [_fortran_handle(comm), encoded(newest)], spell_settings(settings))
            handle.rank = comm.rank
        else:
            packed = PackedState.read(open_state(_path(path)))
            handle.create("life_import", [packed.for_engine()], spell_settings(settings))
        simulation = cls.__new__(cls)
        simulation._adopt(handle)
        return simulation

    def _adopt(self, handle: Handle) -> None:
        """Takes a handle as this simulation's own, and reads the description of the universe from it."""
        self._handle, self._universe = handle, Universe.from_settings(_settings_of(handle, before="\n[run]"))

    def __setattr__(self, name: str, value: object) -> None:
        """Refuses an assignment such as `sim.rule = ...`, which looks as if it changed the simulation but would not. An
        attribute of the user's own, such as `label`, is stored as usual."""
        if name != "cells" and not name.startswith("_") and type(self) is Simulation:
            if meant := get_close_matches(name.lower(), [*SETTING_KEYS, *vars(Simulation)], 1, 0.8):
                if meant[0] in CHANGEABLE_KEYS:
                    advice = f"Call set({meant[0]}=...)"
                elif meant[0] in SETTING_KEYS:
                    advice = f"Make a new one with {meant[0]}="
                else:
                    advice = "Only cells can be assigned"
                raise ReadOnly(f"assigning {name} would not change the simulation. {advice}")
        super().__setattr__(name, value)

    @property
    def universe(self) -> Universe:
        """The universe's rows, columns, boundary, rule, neighbours, number of states and chances."""
        return self._universe

    @property
    def settings(self) -> dict[str, str]:
        """Every setting as it was used, under names such as "start.seed". Once the cells have been changed, the
        settings of [start] no longer describe them, and are empty."""
        return _settings_of(self._handle)

    @property
    def block(self) -> Region:
        """The part of the universe that this rank holds, which may be empty. Without `comm` it is the whole."""
        block = self._handle.library.life_block(self._handle.pointer)
        return Region(block.row, block.column, block.rows, block.columns)

    @property
    def bounds(self) -> Region:
        """The least rectangle around the cells that are not dead; all 0 if there are none."""
        bounds = liblife.Region()
        self._handle.call(self._handle.library.life_bounds, bounds)
        return Region(bounds.row, bounds.column, bounds.rows, bounds.columns)

    @property
    def stopped_by(self) -> str | None:
        """Why the latest settle() ended: "settled", "growing" or "generations"."""
        return self._stopped_by

    @property
    def generation(self) -> int:
        handle = self._handle
        with handle.lock:
            handle.require_usable()
            return int(handle.library.life_generation(handle.pointer))

    @property
    def population(self) -> int:
        return int(self._handle.call(self._handle.library.life_population))

    @property
    def damage(self) -> int | None:
        """The number of cells that differ from those of the twin. It is None without start.damage."""
        return int(self._handle.call(self._handle.library.life_damage)) if self._universe.has_twin else None

    def distance(self, other: "Simulation") -> int:
        """The number of cells in which two simulations differ. They must have the same size and the same ranks."""
        if not isinstance(other, Simulation) or other._handle.has_mpi != self._handle.has_mpi:
            raise AnalysisError("distance needs another Simulation, which has comm= only if this one has")
        # Two threads that took the locks in opposite orders would wait for each other.
        first, second = sorted((self._handle, other._handle), key=id)
        with first.lock, second.lock:
            other._handle.require_idle()
            return int(self._handle.call(self._handle.library.life_distance, other._handle.pointer))

    def set(self, **settings: object) -> None:
        """Changes the rule, the neighbours, any chance or chance_seed from now on. Cells and generation stay."""
        handle = self._handle
        with handle.lock, passing(spell_settings(settings, defaults=CHANGEABLE), stacklevel=2) as (texts, log):
            handle.call(handle.library.life_set, texts, log)
            self._adopt(handle)

    @property
    def checksum(self) -> str:
        """The checksum of the present state, as the 16 hex digits that summary.json and saved states have."""
        text = ctypes.create_string_buffer(17)
        self._handle.call(self._handle.library.life_checksum, text)
        return text.value.decode()

    @property
    def cells(self) -> Cells:
        """A read-only array of every cell's state. On the plane, the array covers `bounds`.

        To change cells, assign an array of the same shape to this property, or assign to sim[rows, columns].
        """
        return read_only(self.read())

    @cells.setter
    def cells(self, cells: ArrayLike) -> None:
        area = self._region(None)
        area = area if area.cells else self._universe.region()
        with self._failing_together():
            array = as_array(cells)
            if array.shape != area[2:]:
                raise AnalysisError(f"the array has {array.shape[0]} x {array.shape[1]} cells, and the "
                                    f"{'pattern' if self._universe.is_plane else 'universe'} {area.rows} x "
                                    f"{area.columns}")
        self.write(array, area.row, area.column)

    def read(self, region: RegionLike = None) -> Cells:
        """A copy of the cells of a region, which is (row, column, rows, columns), or of all cells.

        On a torus, the region may wrap round the edges. With `comm`, each rank may ask for a different region. On the
        plane, however, either all ranks or none must give a region.
        """
        with self._failing_together():
            area = self._region(region)
            cells = dead_cells(area)
        self._handle.call(self._handle.library.life_read, liblife.Region(*area), cells.ctypes.data, area.columns)
        return cells

    def write(self, cells: ArrayLike, row: int = 0, column: int = 0) -> None:
        """Replaces a rectangle of cells whose top-left cell is (row, column). With `comm`, each rank takes the part of
        its array that lies in its own block."""
        with self._failing_together():
            array = as_states(cells, self._universe.states)
            area = liblife.Region(whole(row, "row"), whole(column, "column"), *array.shape)
        self._handle.call(self._handle.library.life_write, area, array.ctypes.data, area.columns)

    def __getitem__(self, index: object) -> Any:
        """sim[5, 7] is a cell's state, and sim[10:20, 30:40] a read-only copy of a rectangle."""
        with self._failing_together():
            region, axes = indexed_region(index, self._universe)
        cells = self.read(region)[axes]
        return read_only(cells) if cells.ndim else int(cells)

    def __setitem__(self, index: object, cells: ArrayLike) -> None:
        with self._failing_together():
            region, axes = indexed_region(index, self._universe)
            shape = [side for side, axis in zip(region[2:], axes) if axis != 0]
            try:
                array = np.broadcast_to(cells, shape).reshape(region[2:])
            except ValueError as error:
                raise AnalysisError(f"the value does not fit the {region.rows} x {region.columns} cells") from error
        self.write(array, region.row, region.column)

    # Python would otherwise iterate by __getitem__, which on a torus never ends.
    __iter__ = None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read(), dtype)

    def _region(self, region: RegionLike) -> Region:
        """Checks a region, or gives the whole universe for None. The region may be empty, because a rank's block may
        be."""
        if region is None:
            return self.bounds if self._universe.is_plane else self._universe.region()
        if np.shape(np.asarray(region, object)) != (4,):
            raise AnalysisError(f"the region is {region!r:.80}; give (row, column, rows, columns)")
        area = Region(*map(whole, region, Region._fields))
        if min(area.rows, area.columns) != 0:
            self._universe.region((0, 0, area.rows, area.columns) if self._universe.is_torus else area)
        return area

    @contextmanager
    def _failing_together(self) -> Iterator[None]:
        """Makes the other ranks fail too if the code inside the `with` fails on this rank.

        The other ranks may be in life_read or life_write by now, and would wait for this one for ever. Both calls begin
        by agreeing that every rank's region is valid. So this rank joins them with an invalid region.
        """
        try:
            yield
        except (AnalysisError, MemoryError):
            with suppress(AnalysisError):
                self._handle.call(self._handle.library.life_write, liblife.Region(-1, -1, -1, -1), None, 0)
            raise

    def flip(self, row: int, column: int) -> None:
        """Makes a live cell dead, and any other cell alive."""
        self._handle.call(self._handle.library.life_flip, whole(row, "row"), whole(column, "column"))

    def advance(self, generations: int = 1, *, every: int | str = 1) -> Series:
        """Computes this many generations, and returns their series.

        The series has a row for each new generation that is a multiple of `every`. With every="N per decade", the rows
        are those of the generations round(10^(k/N)) for k = 0, 1, 2 and so on.

        After Ctrl-C the simulation can still be used, and `generation` says how far it came.
        """
        steps, every = whole(generations, "generations"), schedule(every)
        fits = steps <= SERIES_PART or every < 0
        table = self._advance(steps, every) if fits else self._advance_in_parts(steps, every)
        return Series(self._universe, table[0], table[1], table[2], table[3], True,
                      table[4] if self._universe.states > 2 else None, table[5] if len(table) > 5 else None)

    def _advance(self, steps: int, every: int) -> Counts:
        """Advances, and returns a table by [column, row].

        The columns are the generation, the population, the births, the deaths, the dying cells and, with a twin, the
        damage. A user's loop of single steps spends its time in this method, so it does as little as it can.
        """
        most = steps // every if every > 0 else min(steps, -every * DECADES)
        rows = np.empty((max(most, 0) + 1, 5), np.int64)
        series = liblife.Series(ctypes.addressof(ctypes.c_char.from_buffer(rows.data)), 0, len(rows), every)
        advance = self._handle.library.life_advance_with_damage
        if not self._universe.has_twin:
            self._handle.call(advance, steps, series, None, polls=True)
            return rows[:series.count].T
        damage = np.empty(len(rows), np.int64)
        self._handle.call(advance, steps, series, damage.ctypes.data, polls=True)
        return np.vstack([rows.T, damage])[:, :series.count]

    def _advance_in_parts(self, steps: int, every: int) -> Counts:
        with self._handle.lock:
            if steps > liblife.MOST_GENERATIONS - self.generation:
                # This call fails, with the engine's own message about the limit on generations.
                self._handle.call(self._handle.library.life_advance_with_damage, steps, None, None)
            part = SERIES_PART * every
            return np.hstack([self._advance(min(part, steps - done), every) for done in range(0, steps, part)])

    def settle(self, max_period: int | str = "auto", limit: int = 100_000) -> Settled | None:
        """Runs until the whole universe repeats itself, and leaves it somewhere on its cycle.

        The result has the first generation whose state recurs, from the present one on, and the least period. The
        result is None if `limit` more generations pass first. With max_period="auto", what stays in place may have a
        period of up to 1000, and a ship may take any time to go round the torus.

        With chance, the call ends in the first generation in which no cell can change. With chances by count alone, it
        also ends in the first generation of a cycle in which no cell needs a draw. Noise and a twin are refused.

        On the plane, the result says when the population began to repeat. The result is also None for a pattern that
        keeps growing, and `stopped_by` tells that case from the limit.
        """
        cycle = liblife.Cycle()
        longest = _longest_period(max_period)
        self._handle.call(self._handle.library.life_settle, longest, whole(limit, "limit"), cycle, polls=True)
        if cycle.period:
            self._stopped_by = "settled"
            return Settled(cycle.generation, cycle.period)
        self._stopped_by = "growing" if cycle.generation == liblife.GROWING else "generations"
        return None

    def census(self, max_period: int | str = "auto") -> dict[str, int]:
        """Counts the objects by apgcode, as life-census does, with the commonest first.

        What has a period above `max_period`, which is 1000 with "auto", counts as "unsettled".
        """
        census = self._handle.call(self._handle.library.life_census_up_to, _longest_period(max_period), polls=True)
        try:
            return {kind.apgcode.decode(): kind.count for kind in census.contents.species[:census.contents.count]}
        finally:
            self._handle.library.life_census_free(census)

    def identify(self, max_period: int | str = "auto") -> dict[str, object]:
        """What the present cells are on the plane, as life-census --identify prints it. The simulation stays as it is.

        The keys are "kind", "period", "displacement", "apgcode" and "lifespan", which counts from the present.
        """
        handle, found = self._handle, liblife.Identity()
        if not handle.has_mpi and (not self._universe.is_plane or self.settings["run.kernel"] == "hashlife"):
            handle, packed = Handle(has_mpi=False), self._export()
            handle.create("life_create_with_pattern", [packed.for_engine()],
                          {PATTERN: "the-simulation.h5", "universe.boundary": "open"}, warns=False)
        handle.call(handle.library.life_identify, _longest_period(max_period), found, polls=True)
        displacement = [found.rows_moved, found.columns_moved]
        return {"kind": found.kind and found.kind.decode(), "period": found.period or None,
                "displacement": displacement if any(displacement) else None, "apgcode": found.apgcode.decode() or None,
                "lifespan": None if found.lifespan < 0 else found.lifespan}

    def copy(self, **settings: object) -> "Simulation":
        """An independent simulation with the same cells, generation and ranks.

        The keywords are those of `set`, and change only the copy. The copy makes the same draws as this simulation,
        unless it gets another chance_seed.
        """
        other = type(self).__new__(type(self))
        with self._handle.lock:
            other.__dict__.update(self.__dict__, _handle=self._handle.copy())
        if settings:
            other.set(**settings)
        return other

    def save(self, path: PathLike) -> None:
        """Writes a state, which life-mpi can restart from. The file appears whole or not at all."""
        handle, target = self._handle, _path(path)
        if target.suffix.lower() in SUFFIXES:
            raise AnalysisError(f"{target}: save writes HDF5, so give a name that ends in .h5, or call export")
        if handle.has_mpi:
            handle.call(handle.library.life_mpi_save, encoded(target))
        else:
            self._export().write(target, handle.library.life_version())

    def export(self, path: PathLike, region: RegionLike = None) -> None:
        """Writes the cells, or those of a region, for Golly or ParaView. The name chooses the format, as it does for
        `life-analysis export`. The file appears whole or not at all."""
        target = _path(path)
        suffix_of(target, SUFFIXES)
        # The cells go through a saved state, so that no rank holds them all. Its name is computed from the target's,
        # so that all ranks agree on it.
        saved = target.with_name(f"life-analysis-{zlib.crc32(encoded(target.name)):08x}.h5.partial")
        with self._handle.lock:
            self.save(saved)
            if self._handle.rank == 0:
                with self._failing_together():
                    try:
                        export_state(open_state(saved), target, region)
                    finally:
                        saved.unlink()
            # This empty read is collective. The other ranks wait in it, and fail if rank 0 has failed.
            self.read((0, 0, 0, 0))

    def _export(self) -> PackedState:
        """Copies the present state out of the engine."""
        library = self._handle.library
        in_pieces = self._universe.is_plane or self._universe.cells > MOST_CELLS_IN_ONE_PIECE
        state = self._handle.call(library.life_export_compact if in_pieces else library.life_export)
        try:
            return PackedState.from_engine(state.contents)
        finally:
            self._handle.library.life_state_free(state)

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, object]) -> "Simulation":
        other = memo[id(self)] = self.copy()
        extras = {name: value for name, value in self.__dict__.items() if name != "_handle"}
        other.__dict__.update(deepcopy(extras, memo))
        return other

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds only plain data, so that later releases can read it. It does not hold the kernel, because it
        may be loaded on another CPU."""
        packed = self._export()
        extras = {name: value for name, value in self.__dict__.items() if name not in ("_handle", "_universe")}
        return vars(packed) | {"twin": packed.twin and vars(packed.twin), "tree": packed.tree and vars(packed.tree),
                               "extras": extras}

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = PackedState(state["attributes"], state["cells"], state.get("pieces"),
                             PackedState(**state["twin"]) if state.get("twin") else None,
                             PackedTree(**state["tree"]) if state.get("tree") else None)
        handle = Handle(has_mpi=False)
        try:
            handle.create("life_import", [packed.for_engine()], {})
        except EngineFailed as failure:
            raise failure if packed.is_sound() else DamagedFile(str(failure)) from None
        self._adopt(handle)
        self.__dict__.update(state["extras"])

    def __repr__(self) -> str:
        universe = self._universe
        return f"<Simulation: {universe.size}, {universe.boundary}, {universe.rule}, generation {self.generation}>"

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows. A simulation with `comm` has none, because drawing needs all ranks, and
        only one rank would call this."""
        # Pillow is slow to import, and few simulations are ever drawn.
        from ..exports.picture import render, shade

        if self._handle.has_mpi:
            return None
        with self._handle.lock:
            shading = shade(_Drawn(self), None, PICTURE_PIXELS)
        file = io.BytesIO()
        render(shading.density, shading.peak, PICTURE_PIXELS, shading.ages).save(file, "PNG")
        return file.getvalue()


class _Drawn:
    """Presents a simulation as a CellSource, so that the code which draws states can read it a few rows at a time."""

    def __init__(self, simulation: Simulation) -> None:
        self.universe, self._read = simulation.universe, simulation.read
        self._area = simulation._region(None)
        is_mostly_empty = self.universe.is_plane or simulation.population < self.universe.cells // 256
        packed = simulation._export() if is_mostly_empty else None
        self.chunks = packed.pieces if packed else None
        self.tree = packed.tree.unpack() if packed and packed.tree else None

    def region(self, wanted: RegionLike = None) -> Region:
        return self._area if self._area.cells else self.universe.region()

    def occupied(self, region: RegionLike = None, row_step: int = 1) -> Iterator[Block]:
        area = self.region()
        for row, column, rows, columns in (bands(area, row_step)[0] if self.chunks is None
                                           else parts_inside(self.chunks, area)):
            height = rows if row_step == 1 else 1
            for top in range(row, row + rows, height * row_step):
                yield Block.of(top - area.row, column - area.column, self._read((top, column, height, columns)),
                               self.universe.bitplanes)


@contextmanager
def _telling_corruption(path: Path, comm: "Comm") -> Iterator[None]:
    """Turns a failure of liblife-mpi to load `path` into DamagedFile if the file is corrupt. Collective.

    The engine has the same status for a corrupt state and for a lack of memory, so rank 0 verifies the file to tell
    them apart.
    """
    try:
        yield
    except EngineFailed as failure:
        is_corrupt = comm.rank == 0 and path.is_file() and next(verify(path)).status == DamagedFile.exit_status
        raise DamagedFile(str(failure)) if comm.bcast(is_corrupt) else failure from None


def _settings_of(handle: Handle, before: str = "\0") -> dict[str, str]:
    """The simulation's settings, as far as they come before the text `before`. Parsing them takes longer than a small
    step does, so a caller that needs only the first sections leaves out the rest."""
    text = handle.call(handle.library.life_settings).decode(errors="surrogateescape")
    return parse_settings(text.partition(before)[0], Path("the simulation"))


def _is_array(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def _states_of(settings: dict[str, str]) -> int:
    """The number of states of the rule in these settings.

    Only the engine reads every notation for rules. So this makes an empty simulation with the rule, in a universe that
    is large enough for any range.
    """
    rule, neighbours = settings["universe.rule"].partition(":")[0], settings.get("universe.neighbours")
    return Simulation(rule=rule, neighbours=neighbours, size=1024, density=0).universe.states


def _settings_for_array(shape: tuple[int, ...], settings: dict[str, str]) -> dict[str, str]:
    """Completes the settings for a simulation whose cells come from an array of this shape.

    The shape gives the size. If the user has given a size too, that one stays, and a mismatch is refused when the cells
    are assigned.
    """
    for key in ("density", "pattern", "row", "column", "flip"):
        if f"start.{key}" in settings:
            raise AnalysisError(f"the array gives all the cells, so {key}= cannot be given with it; "
                                "to place an array in a universe, pass it as pattern=")
    size = {} if "universe.size" in settings else {"universe.rows": str(shape[0]), "universe.columns": str(shape[1])}
    return size | {"start.density": "0"} | settings


def _fortran_handle(comm: "Comm") -> int:
    """The communicator as the integer that Fortran uses, which has the same type in every MPI."""
    if not hasattr(comm, "Is_inter"):
        raise AnalysisError(f"comm = {comm!r:.80}: give an mpi4py communicator, such as MPI.COMM_WORLD")
    require_mpi()
    return int(comm.py2f())


def _is_hdf5(path: str) -> bool:
    """Whether the path names an HDF5 file. A file that cannot be read counts as none, so that the engine gets the path
    and says what is wrong with it."""
    try:
        return bool(h5py.is_hdf5(path))
    except (OSError, ValueError):
        return False


def _path(path: PathLike) -> Path:
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise AnalysisError(f"{path!r:.80} is not a path")
    return Path(os.fsdecode(encoded(path)))


def _newest_state(path: Path) -> Path:
    """The newest state in a directory, or else the path itself.

    This never raises an error, because the error might occur on one rank alone. The engine finds whatever is wrong with
    the path, on all ranks.
    """
    try:
        return state_paths(path)[-1]
    except (OSError, IndexError):
        return path


def _longest_period(max_period: int | str) -> int:
    if str(max_period) == "auto":
        return liblife.AUTO_PERIOD
    if (longest := whole(max_period, "max_period")) < 1:
        raise AnalysisError(f"max_period = {longest}: give 1 or more, or 'auto'")
    return longest

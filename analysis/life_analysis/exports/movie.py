"""Movies of a run, from its snapshots or its population map."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ..errors import AnalysisError
from ..files.run import Run
from ..files.state import open_state
from ..geometry import Region, RegionLike, ceiling_division
from ..text import progress
from .picture import render, render_map, shade

CAPTION_HEIGHT = 16
CAPTION_WIDTH = 150
CAPTION_GREY = 225
BAR_WIDTH = 100
BAR_LABEL_WIDTH = 50


@dataclass(frozen=True)
class Frames:
    """The frames of a movie.

    `source` says in words what they were made from, and `available` counts the snapshots or maps before any were
    skipped. `densities` and `ages` are as in Shading. `is_map` says that a pixel has the density of many cells, so that
    it is drawn in colour.
    """

    source: str
    available: int
    generations: list[int]
    densities: list[NDArray[np.float32]]
    ages: Sequence[NDArray[np.float32] | None] = ()
    is_map: bool = True


def collect_frames(run: Run, region: RegionLike, size: int, most: int, prefer_map: bool) -> Frames:
    """Takes every n-th snapshot or map, with the least n that gives at most `most` frames."""
    snapshots = [] if prefer_map else run.snapshots()
    map_generations = run.map_generations().tolist() if run.has_statistics else []
    maps = len(map_generations)
    if len(snapshots) > 1 or (snapshots and (region or maps < 2)):
        states = [open_state(path) for path in snapshots[::ceiling_division(len(snapshots), most)]]
        if any(state.universe != run.universe for state in states):
            raise AnalysisError(f"{run.path}: holds snapshots of more than one universe")
        if run.universe.is_plane and not region:
            # All frames cover the same place, so that what moves is seen to move.
            region = reduce(Region.joined, (state.bounds for state in states))
            region = region if region.cells else run.universe.region()
        shadings = [shade(state, region, size) for state in progress(states, len(states), "frames")]
        return Frames("snapshots", len(snapshots), [state.generation for state in states],
                      [shading.density for shading in shadings], [shading.ages for shading in shadings],
                      shadings[0].scale > 1)
    if region:
        raise AnalysisError(f"{run.path}: --region needs snapshots; run with output.snapshot_every")
    if not maps:
        raise AnalysisError(f"{run.path}: has neither snapshots nor a map; run with output.snapshot_every "
                            "or output.map_every")
    run.warn_if_map_is_partial()
    chosen = range(0, maps, ceiling_division(maps, most))
    coarse = (density for _, tiles in run.map_batches(chosen)
              for density in tiles.coarsened(size).density.astype(np.float32))
    return Frames("the map", maps, map_generations[::chosen.step], list(progress(coarse, len(chosen), "frames")))


def _images(frames: Frames, size: int) -> Iterator[Image.Image]:
    """Draws each frame, with a caption below it. All frames have the same scale of densities."""
    peak = max(float(density.max()) for density in frames.densities) or 1
    bar = _colour_bar(peak) if frames.is_map else None
    for generation, density, ages in zip_longest(frames.generations, frames.densities, frames.ages):
        # The root keeps late, thin frames visible on the same scale as the soup they came from.
        picture = render_map(np.sqrt(density / peak), size) if frames.is_map else render(density, 1, size, ages)
        sides = max(picture.width, CAPTION_WIDTH + (bar.width if bar else 0)), picture.height + CAPTION_HEIGHT
        # H.264 needs an even width and height.
        image = Image.new("L", (sides[0] + sides[0] % 2, sides[1] + sides[1] % 2), CAPTION_GREY).convert(picture.mode)
        image.paste(picture)
        ImageDraw.Draw(image).text((4, picture.height + 2), f"generation {generation}", fill="black")
        if bar:
            image.paste(bar, (sides[0] - bar.width, picture.height))
        yield image


def _colour_bar(peak: float) -> Image.Image:
    """The colour bar for the densities up to `peak`. Its axis is linear, while the colours follow the square root of
    the density. So they change fastest at the low end."""
    image = Image.new("RGB", (BAR_WIDTH + 2 * BAR_LABEL_WIDTH + 12, CAPTION_HEIGHT), (CAPTION_GREY,) * 3)
    shares = np.tile(np.linspace(0, 1, BAR_WIDTH, dtype=np.float32), (CAPTION_HEIGHT - 6, 1))
    image.paste(render_map(np.sqrt(shares), BAR_WIDTH), (BAR_LABEL_WIDTH + 8, 3))
    ImageDraw.Draw(image).text((0, 2), "density 0", fill="black")
    ImageDraw.Draw(image).text((BAR_LABEL_WIDTH + BAR_WIDTH + 12, 2), f"{peak:.3g}", fill="black")
    return image


def write_gif(frames: Frames, size: int, fps: int, path: Path) -> None:
    images = _images(frames, size)
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=1000 / fps, loop=0)


def find_ffmpeg() -> str:
    program = shutil.which("ffmpeg")
    if not program:
        raise AnalysisError("an .mp4 needs ffmpeg, which is not on PATH; install it, or write a .gif")
    return program


def write_mp4(frames: Frames, size: int, fps: int, path: Path) -> None:
    first = next(_images(frames, size))
    (width, height), pixel_format = first.size, "gray" if first.mode == "L" else "rgb24"
    command = [find_ffmpeg(), "-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", pixel_format,
               "-video_size", f"{width}x{height}", "-framerate", str(fps), "-i", "pipe:0",
               "-pix_fmt", "yuv420p", "-movflags", "+faststart", "-f", "mp4", f"file:{path}"]
    pixels = b"".join(image.tobytes() for image in _images(frames, size))
    result = subprocess.run(command, input=pixels, capture_output=True, check=False)
    if result.returncode:
        raise OSError(f"ffmpeg failed: {result.stderr.decode(errors='replace').strip()}")

"""Reads study.h5 with h5py, as docs/reference/file-format.md describes it, and works out by other means what it should
hold."""
import zlib
from pathlib import Path

import h5py
import naive
import numpy
from harness import read_statistics, summary


def growth_code(p, q, m):
    return None if p < 0 else f"yl{p}_{q}_{m}" if p else "zz"


def read_members(directory):
    """The finished members by their numbers. Each one's check must hold."""
    with h5py.File(Path(directory, "study.h5"), "r") as file:
        table, choices, population, changes, census = (
            file[name][:] for name in ("members", "choices", "population", "changes", "census"))
        lists = {name: file["lists"][name][:] for name in file.attrs["lists"].decode().split()}
        fields, grid = file.attrs["fields"].decode().split(), file["generation"][:].tolist()
        lifespans, growth = (file[f"extra/{name}"][:].tolist() if f"extra/{name}" in file else None
                             for name in ("lifespan", "growth"))
    members = {}
    for number in numpy.flatnonzero(table[:, 0]).tolist():
        member = dict(zip(fields, table[number].tolist()))
        points, start = member.pop("points"), member.pop("census_start")
        text = census[start:start + member.pop("census_bytes")]
        parts = table[number, 1:], choices[number], population[number, :points], changes[number, :points], text
        assert member.pop("check") == 2**32 + zlib.crc32(b"".join(part.tobytes() for part in parts))
        members[number] = {
            **member, "checksum": f"{member['checksum'] % 2**64:016x}", "census": text.tobytes().decode(),
            "settings": tuple(f"{name}={lists[name][index].decode()}" for name, index in zip(lists, choices[number])),
            "lifespan": lifespans[number] if lifespans and lifespans[number] >= 0 else None,
            "growth": growth and growth_code(*growth[number]),
            "series": dict(zip(grid, zip(parts[2].tolist(), parts[3].tolist())))}
    return members


def read_last_points(directory):
    """Each member's population and changes at its run.generations. Their check must hold."""
    with h5py.File(Path(directory, "study.h5"), "r") as file:
        extra = {name: values[:].tolist() for name, values in file["extra"].items()}
        checks = file["checks/extra"][:].tolist()
    for number, check in enumerate(checks):
        total = sum((value + 1) * (naive.mix((zlib.crc32(f"extra/{name}".encode()) << 32) + place) | 1)
                    for name, values in extra.items()
                    for place, value in enumerate(numpy.ravel(values[number]).tolist()))
        assert (total - 1 - check) % 2**64 == 0
    return list(zip(extra["last_population"], extra["last_changes"]))


def count_members(directory):
    """It may be called while the job runs."""
    if not Path(directory, "study.h5").exists():
        return 0
    with h5py.File(Path(directory, "study.h5"), "r") as file:
        return numpy.count_nonzero(file["members"][:, 0])


def by_settings(directory):
    """For comparing studies whose members have other numbers."""
    return {member["settings"]: member for member in read_members(directory).values()}


def expected(statistics, cycle=None, ending=0):
    """The sums and the series of a member, from the statistics of its every generation."""
    samples = [(population, births + deaths) for population, births, deaths in
               zip(statistics["population"], statistics["births"], statistics["deaths"])]
    last, (first, period) = len(samples) - 1, cycle or (-1, 0)
    count = period or max(1, last // 10)
    return {"generation": last, "population": samples[-1][0], "ending": ending, "settled_generation": first,
            "settled_period": period, "samples": count, "population_sum": sum(row[0] for row in samples[-count:]),
            "changes_sum": sum(row[1] for row in samples[-count:]),
            "at": lambda generation: samples[generation if generation <= last else last - (last - generation) % period]}


def assert_matches(member, wanted):
    at = wanted.pop("at")
    assert wanted.items() <= member.items()
    assert member["series"] == {generation: at(generation) for generation in member["series"]}


def assert_equals_run(member, run):
    ending = summary(run)
    cycle = ending.get("steady") or ending["settled"]
    assert_matches(member, {"checksum": ending["checksum"], **expected(
        read_statistics(run), cycle and (cycle["generation"], cycle["period"]),
        ["generations", "settled", "steady"].index(ending["stopped_by"]))})


LIFE_FIELDS = ("rows columns generation population checksum ending settled_generation settled_period samples "
               "population_sum changes_sum").split()


def read_totals(directory):
    """Of a study that keeps no members: for each kind of line, the sorted rest of those lines, with the
    combination's settings in place of its indices. What depends on the members' numbers is left out."""
    with h5py.File(Path(directory, "study.h5"), "r") as file:
        text = file["tally"][:].tobytes()
        assert zlib.crc32(text) == file.attrs["tally_checksum"] and file.attrs["format_version"] >= 3
        lists = {name: file["lists"][name][:] for name in file.attrs["lists"].decode().split() if name != "start.seed"}
    totals = {}
    for kind, indices, *rest in (line.split(",") for line in text.decode().splitlines()):
        settings = tuple(f"{name}={lists[name][int(index)].decode()}" for name, index in zip(lists, indices.split()))
        if kind not in ("done", "counted", "latest"):
            totals.setdefault(kind, []).append((settings, *rest[kind == "longest":]))
    return {kind: sorted(lines) for kind, lines in totals.items()}


def totals_of(members):
    """What read_totals should give for these members."""
    combinations, totals = {}, {}
    for member in members.values():
        *settings, seed = member["settings"]
        combinations.setdefault(tuple(settings), {})[int(seed.split("=")[1])] = member

    def add(kind, settings, *rest):
        totals.setdefault(kind, []).append((settings, *map(str, rest)))
    for settings, by_seed in combinations.items():
        add("members", settings, len(by_seed))
        objects, makers = {}, {}
        for seed in sorted(by_seed):
            for *species, count in (line.split(",") for line in by_seed[seed]["census"].splitlines()):
                objects.setdefault(tuple(species), [0, seed])[0] += int(count)
                makers.setdefault(species[0], []).append(seed)
        for code, seeds in makers.items():
            for seed in seeds[:10]:
                add("object_seed", settings, code, seed)
        for code in {member["growth"] for member in by_seed.values()} - {None}:
            seeds = sorted(seed for seed, member in by_seed.items() if member["growth"] == code)
            add("growth", settings, code, len(seeds))
            for seed in seeds[:100]:
                add("growth_seed", settings, code, seed)
        for species, numbers in objects.items():
            add("object", settings, *species, *numbers)
        lives = sorted((-member["settled_generation"], seed) for seed, member in by_seed.items()
                       if member["ending"] in (1, 2))
        for _, seed in lives[:100]:
            member = {**by_seed[seed], "checksum": int(by_seed[seed]["checksum"], 16)}
            add("longest", settings, seed, *(member[name] for name in LIFE_FIELDS))
            if member["lifespan"] is not None:
                add("lifespan", settings, seed, member["settled_generation"], member["lifespan"])
        for kind, ending in ("limit", 0), ("growing", 3):
            seeds = sorted(seed for seed, member in by_seed.items() if member["ending"] == ending)
            if seeds:
                add(kind, settings, len(seeds))
            for seed in seeds[:100]:
                add(f"{kind}_seed", settings, seed)
    return {kind: sorted(lines) for kind, lines in totals.items()}

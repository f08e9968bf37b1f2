"""Each kind of file that several nodes touch, on NFS."""
from pathlib import Path

import h5py
import naive
import numpy
import pytest
from building import tool
from harness import BUILD, ROOT, generations_of, life, read_cells, summary
from studies import by_settings, read_totals
from testbed import assert_equals_local_run, assert_sound

pytestmark = pytest.mark.cluster

SEARCH = ("universe.size=16", "universe.boundary=open", "run.stop_when_settled=yes", "study.census=yes",
          "study.keep_members=no")


@pytest.mark.parametrize("version, nodes, settings", [
    ("4.1", "1 2", ""),
    ("3", "1 2", "universe.size=1000 run.generations=100"),
    ("4.2", "1 2", "universe.size=300 universe.boundary=open run.generations=10"),
    ("4.2", "1 2 2 1", "universe.size=4099 run.generations=4 output.checkpoint_every=2 output.snapshot_every=1"),
    ("3", "2 1 1", "universe.size=20000 start.pattern=acorn universe.rule=23/3/5 run.generations=9"),
    ("4.1 lookupcache=none", "1 2", "universe.size=500 output.map_every=3 run.generations=60"),
    ("4.1", "1 2", "universe.rows=300 universe.columns=700 output.map_size=700 run.generations=2 output.map_every=1"),
    ("3 nolock", "1 2", "universe.size=200 start.damage=5,5 run.generations=60 output.map_every=7"),
    ("4.2 nocto actimeo=3", "1 2", "universe.size=200 run.generations=60 output.checkpoint_every=20")])
def test_a_run_equals_a_local_one(cluster, tmp_path, name, version, nodes, settings):
    cluster.run(f"mount_nfs {version}")
    cluster.life(nodes, *settings.split(), f"output.directory={name}")
    assert_equals_local_run(cluster.fetch(name, tmp_path), *settings.split())


@pytest.mark.parametrize("version", ["3", "4.1"])
def test_statistics_that_grow_and_timings_that_are_replaced(cluster, tmp_path, name, version):
    """A job without an end has room for 15 such maps at first, so 70 take three more files. Each rank writes its own
    part of such large maps."""
    settings = "universe.size=514", "output.map_size=257", "output.map_every=1", "run.grid=2x1"
    cluster.run(f"mount_nfs {version}")
    job = cluster.start_life("1 2", *settings, "run.generations=forever", "output.checkpoint_every=70",
                             "output.checkpoint_keep=all", f"output.directory={name}")
    cluster.run(f"wait_for test -e /export/{name}/checkpoint-000000000070.h5; on_node 2 touch {name}/stop")
    job.wait()
    run = cluster.fetch(name, tmp_path)
    assert_equals_local_run(run, *settings[:-1])
    with h5py.File(run / "timings.h5") as timings:
        last = timings["interval"][:] == timings["interval"][:].max()
        assert timings["rank"][:][last].tolist() == [0, 1]
        assert set(timings["generation"][:][last]) == {summary(run)["generation"]}


def test_the_library_saves_twice_to_one_name(cluster, tmp_path, name):
    tool("mpicc", Path(__file__).with_name("save_twice.c"), f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}", "-llife-mpi",
         "-o", tmp_path / "save_twice")
    cluster.put(tmp_path / "save_twice", "/opt/bin/save_twice")
    cluster.run("mount_nfs 4.2")
    cluster.life("1 2", f"{name}.h5", "universe.size=1024", program="save_twice")
    saved = cluster.fetch(f"{name}.h5", tmp_path)
    assert numpy.array_equal(read_cells(saved), naive.evolve(naive.soup(1024, 1024), 20))


def test_a_directory_and_its_states_are_replaced_under_the_same_names(cluster, tmp_path, name):
    """Node 2 remembers the first run's files, which live on in another directory."""
    settings = "universe.size=400", "run.generations=20", f"output.directory={name}"
    census = {"program": "life-census"}
    cluster.run("mount_nfs 4.1")
    cluster.life("1 2", *settings)
    first = cluster.life("2 1", name, **census)
    cluster.run(f"on_node 1 mv {name} {name}_first")
    cluster.life("1 2", *settings, "start.seed=2")
    cluster.life("1 2", name, "-o", f"{name}/census.csv", **census)
    run = cluster.fetch(name, tmp_path)
    assert_equals_local_run(run, *settings[:1], "start.seed=2")
    assert_equals_local_run(cluster.fetch(f"{name}_first", tmp_path), *settings[:1])
    assert first != (run / "census.csv").read_text() == life(tmp_path, run, program=BUILD / "bin/life-census").stdout


@pytest.mark.parametrize("version, nodes, settings", [
    ("3", "1 2", "universe.size=32 run.generations=100"),
    ("4.1", "1 2 1", "universe.size=128 start.density=0.4 run.generations=300 study.census=yes"),
    ("4.2", "1 2", "universe.size=64 run.generations=40 study.ranks_per_member=2 study.keep_runs=yes")])
def test_a_study_that_grows_equals_a_local_one(cluster, tmp_path, name, version, nodes, settings):
    members = 4 if "keep_runs" in settings else 40
    cluster.run(f"mount_nfs {version}")
    cluster.life(nodes, *settings.split(), f"study.start.seed=1..{members // 2}", f"output.directory={name}")
    cluster.life(nodes[::-1], "--restart", f"study.start.seed=1..{members}", f"output.directory={name}")
    life(tmp_path, *settings.replace("member=2", "member=1").split(), f"study.start.seed=1..{members}")
    study = cluster.fetch(name, tmp_path)
    assert_sound(study)
    assert by_settings(study) == by_settings(tmp_path / "output") and len(by_settings(study)) == members


def test_a_member_on_two_nodes_is_stopped_soon_after_a_checkpoint(cluster, tmp_path, name):
    cluster.run("mount_nfs 4.1")
    job = cluster.start_life("1 2", "universe.size=1000", "run.generations=1e8", "study.start.seed=1",
                             "study.ranks_per_member=2", "output.checkpoint_every=1s", f"output.directory={name}")
    cluster.run(f"wait_for test -e /export/{name}/member-000000.h5; touch /export/{name}/stop")
    job.wait()
    checkpoint = cluster.fetch(name, tmp_path) / "member-000000.h5"
    with h5py.File(checkpoint) as state:
        generation = int(state.attrs["generation"])
    life(tmp_path, "universe.size=1000", f"run.generations={generation}")
    (local,) = (tmp_path / "output").glob("checkpoint-*")
    assert numpy.array_equal(read_cells(checkpoint), read_cells(local))


def test_a_search_equals_a_local_one(cluster, tmp_path, name):
    cluster.run("mount_nfs 4.2")
    cluster.life("1 2", *SEARCH, "study.start.seed=1..300", f"output.directory={name}")
    cluster.life("2 1", "--restart", "study.start.seed=1..600", f"output.directory={name}")
    life(tmp_path, *SEARCH, "study.start.seed=1..600")
    assert read_totals(cluster.fetch(name, tmp_path)) == read_totals(tmp_path / "output")


@pytest.mark.parametrize("version", ["3", "4.2"])
def test_a_server_that_fills_up_harms_nothing(cluster, tmp_path, name, version):
    """A snapshot takes half a MiB, and 6 MiB are free."""
    settings = "universe.size=2048", "output.snapshot_every=1", "output.map_every=never"
    cluster.run("free=$(df --output=avail -k /export | tail -n 1); fallocate -l $((free - 6144))K /export/filler\n"
                f"mount_nfs {version}")
    try:
        said = cluster.life("1 2", *settings, "run.generations=14", f"output.directory={name}", status=1)
    finally:
        cluster.run("rm /export/filler")
    assert "No space left" in said and "The run is saved" in said, said
    run = cluster.fetch(name, tmp_path)
    assert_sound(run)
    assert generations_of(run)
    cluster.life("2 1", "--restart", f"output.directory={name}")
    assert_equals_local_run(cluster.fetch(name, tmp_path), *settings)

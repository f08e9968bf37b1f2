"""study.together: lists whose k-th values form one choice."""
import shutil

import h5py
import pytest
from harness import ROOT, contents, life, refusal, summary
from studies import by_settings, read_members, read_totals, totals_of

SMALL = "universe.size=12", "run.generations=30"
TIED = "study.universe.birth_6=0|0.1|0.1", "study.universe.survival_3=1|0.9|0.8", "study.together=birth_6 survival_3"


def chosen(directory):
    return [tuple(setting.split("=")[1] for setting in member["settings"])
            for member in read_members(directory / "output").values()]


def test_members_are_those_of_the_whole_grid_that_were_chosen(tmp_path):
    life(tmp_path, *SMALL, *TIED, "study.start.seed=1..2", "study.start.density=0.3|0.5", ranks=2)
    life(tmp_path, *SMALL, "study.universe.birth_6=0|0.1", TIED[1], "study.start.seed=1..2",
         "study.start.density=0.3|0.5", "output.directory=grid")
    assert chosen(tmp_path) == [(*pair, density, seed) for pair in (("0", "1"), ("0.1", "0.9"), ("0.1", "0.8"))
                                for density in ("0.3", "0.5") for seed in "12"]
    assert by_settings(tmp_path / "output").items() <= by_settings(tmp_path / "grid").items()
    with h5py.File(tmp_path / "output" / "study.h5") as file:
        assert file.attrs["format_version"] == 4


def test_several_groups_may_have_rules_patterns_sizes_and_seeds(tmp_path):
    """Each pattern fits only the size that it is tied to."""
    (tmp_path / "wide.rle").write_text("x = 30, y = 1\n30o!\n")
    (tmp_path / "study.ini").write_text("""[study]
universe.size = 8 | 40
universe.rule = B3/S23 | B36/S23
start.pattern = glider | wide.rle
run.generations = 10 | 20 | 30
start.seed = 7 .. 9
together = start.pattern rule study.universe.size
    | seed generations
[start]
density = 0.1
""")
    life(tmp_path, "study.ini")
    wide = str(tmp_path / "wide.rle")
    assert chosen(tmp_path) == [(*model, *rest) for model in (("8", "B3/S23", "glider"), ("40", "B36/S23", wide))
                                for rest in (("10", "7"), ("20", "8"), ("30", "9"))]
    life(tmp_path, "universe.size=40", "universe.rule=B36/S23", "start.pattern=wide.rle", "start.density=0.1",
         "run.generations=20", "start.seed=8", "output.directory=lone")
    assert read_members(tmp_path / "output")[4]["checksum"] == summary(tmp_path / "lone")["checksum"]
    life(tmp_path, "--restart", "study.universe.size=9|8|40", "study.universe.rule=B3/S23|B3/S23|B36/S23",
         "study.start.pattern=glider|glider|wide.rle")
    assert summary(tmp_path / "output")["members_computed"] == 3
    life(tmp_path, "output/used.ini", "output.directory=again")
    assert by_settings(tmp_path / "again") == by_settings(tmp_path / "output")
    assert "nothing is left" in life(tmp_path, "--restart").stdout


@pytest.mark.parametrize("keeps", ["yes", "no"])
def test_the_lists_grow_together_in_any_order(tmp_path, keeps):
    study = "universe.size=12", "run.stop_when_settled=yes", "run.generations=200"
    life(tmp_path, *study, *TIED, "study.start.seed=1..3", f"study.keep_members={keeps}")
    longer = "study.universe.birth_6=0.2|0.1|0|0.1", "study.universe.survival_3=1|0.8|1|0.9", "study.start.seed=1..4"
    life(tmp_path, "--restart", *longer, ranks=2)
    assert summary(tmp_path / "output")["members_computed"] == 4 * 4 - 3 * 3
    life(tmp_path, "--restart", "run.generations=300")
    life(tmp_path, *study[:2], "run.generations=300", *longer, TIED[2], "output.directory=fresh")
    if keeps == "yes":
        assert by_settings(tmp_path / "output") == by_settings(tmp_path / "fresh")
    else:
        assert read_totals(tmp_path / "output") == totals_of(read_members(tmp_path / "fresh"))


def test_a_stored_study_grows(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "version-4-together", tmp_path / "output")
    life(tmp_path, "--restart", "study.start.seed=1..3")
    life(tmp_path, *SMALL, *TIED, "study.start.seed=1..3", "output.directory=fresh")
    assert summary(tmp_path / "output")["members_computed"] == 3
    assert by_settings(tmp_path / "output") == by_settings(tmp_path / "fresh")


def test_a_restart_keeps_the_choices_and_the_groups(tmp_path):
    life(tmp_path, *SMALL, *TIED)
    before = contents(tmp_path / "output")
    assert "lacks the value 0.1 | 0.8" in refusal(tmp_path, "--restart", "study.universe.survival_3=1|0.9|0.7")
    assert "one length" in refusal(tmp_path, "--restart", "study.universe.survival_3=1|0.9|0.8|0.7")
    assert "another study" in refusal(tmp_path, "--restart", "study.together=none", "study.universe.birth_6=0|0.1")
    assert contents(tmp_path / "output") == before
    life(tmp_path, *SMALL, "study.universe.birth_6=0|0.1|0.2", TIED[1], "output.directory=grid")
    assert "study.together is unset there" in refusal(tmp_path, "--restart", TIED[2], "output.directory=grid")


@pytest.mark.parametrize("settings, cause", [
    (["study.together=birth_6"], "two or more"), (["study.together=birth_6|survival_3"], "two or more"),
    (["study.together=birth_6 survival_3 |"], "two or more"), (["study.together=birth_6 birth_6"], "twice"),
    (["study.together=birth_6 survivl_3"], "did you mean universe.survival_3"),
    (["study.together=birth_6 run.kernel"], "cannot list run.kernel"),
    (["study.together=birth_6 survival_3 noise"], "universe.noise, which has no list"),
    (["study.universe.survival_3=1|0.9"], "one length"), (["study.universe.survival_3=1|0.9|0.9"], "0.1 | 0.9 twice"),
    (["study.together=birth_6 survival_3 seed", "study.start.seed=1..3", "study.keep_members=no"], "start.seed cannot"),
    (["study.together=birth_6 survival_3 rule", "study.universe.rule=B3/S23|B3/S23|23/3/4"], "two states")])
def test_what_makes_no_sense_is_refused(tmp_path, settings, cause):
    names = {setting.split("=")[0] for setting in settings}
    assert cause in refusal(tmp_path, *SMALL, *(each for each in TIED if each.split("=")[0] not in names), *settings)
    assert not (tmp_path / "output").exists()

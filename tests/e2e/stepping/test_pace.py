"""Nothing can interrupt a pass, so under a slow rule it has fewer generations than the halo would allow."""
from harness import life, summary


def test_a_slow_rule_shortens_the_passes_of_a_deep_halo(tmp_path):
    work = ("universe.size=3000", "universe.rule=R40,C0,M1,S1600..3200,B1600..2400,NC", "run.generations=20",
            "output.checkpoint_every=never", "output.map_every=never")
    life(tmp_path, *work, "run.halo_depth=20", ranks=2)
    life(tmp_path, *work, "output.directory=alone")
    deep = summary(tmp_path / "output")
    assert deep["halo_depth"] == 20 and deep["halo_exchanges"] > 1
    assert deep["checksum"] == summary(tmp_path / "alone")["checksum"]

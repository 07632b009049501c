"""SPMF's names for the algorithms."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("arguments", "count", "first"),
    [
        ("Two-Phase 15", 5, "1 3 #SUP: 0.6 #UTIL: 18"),
        ("CHUI-MinerMax 15", 2, "2 3 4 #SUP: 2 #UTIL: 18"),
        ("HAUI-Miner 6", 10, "3 #AUTIL: 16.0"),
        ("FCHM_bond 10 0.5", 5, "1 3 #UTIL: 18 #BOND: 0.6"),
        ("FCHM_allconfidence 10 0.5", 5, "1 3 #UTIL: 18 #ALLCONF: 0.6"),
        ("FEACP 20 tree.txt", 3, "7 #UTIL: 32"),
        ("MLHUIMiner 19 tree.txt", 3, "7 #UTIL: 32"),
        ("Eclat 40% false 2", 9, "3 #SUP: 5"),
        ("FPClose 40%", 5, "3 #SUP: 5"),
        ("FPMax 0.4", 2, "1 2 3 #SUP: 2"),
        ("Apriori_association_rules 40% 60% 9 9", 19, "1 ==> 3 #SUP: 3 #CONF: 1.0"),
        ("FPGrowth_association_rules 40% 60%", 19, "1 ==> 3 #SUP: 3 #CONF: 1.0"),
    ],
)
def test_spmfs_names(cli, file, arguments, count, first):
    file("1 2 3:11:5 4 2\n1 3:7:1 6\n2 3 4:9:3 3 3\n1 2 3 4:10:1 2 3 4\n3:2:2\n", "in.txt")
    file("1,5\n2,5\n3,6\n5,7\n6,7\n", "tree.txt")
    name, *parameters = arguments.split()
    assert cli("run", name, "in.txt", "out.txt", *parameters).status == 0
    lines = Path("out.txt").read_text().splitlines()
    assert (len(lines), lines[0]) == (count, first)


@pytest.mark.parametrize("taxonomy", ["tree.txt", "data/tree.txt"])
def test_a_taxonomy_is_found_beside_the_input_or_as_given(cli, taxonomy):
    Path("data").mkdir()
    Path("data/in.txt").write_text("1 2:9:5 4\n")
    Path("data/tree.txt").write_text("1,5\n2,5\n")
    assert cli("run", "FEACP", "data/in.txt", "out.txt", "9", taxonomy).status == 0
    assert Path("out.txt").read_text() == "5 #UTIL: 9\n1 2 #UTIL: 9\n"


def test_a_problem_that_we_do_not_solve_is_named(cli):
    assert "does not solve" in cli("run", "MinFHM", "in.txt", "out.txt", 5).err

"""examples/mpi/shards.c on one machine, against the command's fit of all the rows."""
import os
import subprocess

import pytest

FORMULA = "art ~ fem + mar + kid5 + phd + ment | ment"


@pytest.fixture(scope="module")
def program(root, flags, tmp_path_factory):
    path = tmp_path_factory.mktemp("mpi") / "shards"
    subprocess.run(["mpicc", root / "examples/mpi/shards.c", *flags, "-o", path], check=True)
    return path


@pytest.fixture
def rows(articles):
    """The lines of the data, with all the zeros first."""
    return sorted(articles.read_text().splitlines()[1:], key=lambda line: int(line.split(",")[0]))


@pytest.fixture
def fit_shards(program, articles, tmp_path):
    def run(shards):
        header = articles.read_text().splitlines()[0]
        paths = [tmp_path / f"{rank}.csv" for rank in range(len(shards))]
        for path, lines in zip(paths, shards):
            if lines is not None:
                path.write_text("\n".join([header, *lines]) + "\n")
        options = ["--oversubscribe", "--mca", "plm_rsh_agent", "false", "--mca", "pml", "ob1"]
        options += ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
        options += ["--mca", "oob_tcp_if_include", "lo"]
        # Without this mpirun would end the other ranks itself.
        options += ["--mca", "orte_abort_on_non_zero_status", "0"]
        options += ["--allow-run-as-root"] if os.geteuid() == 0 else []
        command = ["mpirun", *options, "-n", str(len(shards)), program, FORMULA, articles, *paths]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run


@pytest.mark.parametrize("cuts", [(0, 400, 915), (0, 100, 300, 600, 915), (0, 0, 275, 915, 915)])
def test_ranks_match_one_process(fit_shards, rows, articles, cuts):
    finished = fit_shards([rows[first:end] for first, end in zip(cuts, cuts[1:])])
    alone = subprocess.check_output(["zicount", "fit", articles, FORMULA], text=True)
    assert "-1553.27" in alone
    assert "stops" not in finished.stderr

    def numbers(summary):
        return [line for line in summary.splitlines() if "iterations" not in line]

    assert numbers(finished.stdout) == numbers(alone)


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_bad_count_on_one_rank_ends_all(fit_shards, rows, ranks):
    shards = [rows[rank::ranks] for rank in range(ranks)]
    shards[1][2] = "-" + rows[-1]
    finished = fit_shards(shards)
    assert finished.stdout == ""
    for rank in range(ranks):
        assert f"rank {rank} stops: rank 1: row 3" in finished.stderr


def test_a_missing_file_ends_all(fit_shards, rows):
    finished = fit_shards([rows, None])
    assert finished.stdout == ""
    assert "rank 1 stops" in finished.stderr

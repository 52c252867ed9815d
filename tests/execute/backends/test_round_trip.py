"""gen-data, a mock device that reads those files, and replay: all through the command line."""

import json

import numpy as np

from tests.execute.backends.mock_device import KERNELS, dump, load, replay_set


def verdicts(done):
    return {result["case"]: result["verdict"] for result in json.loads(done.stdout)["results"]}


def test_ttk(opconv, tmp_path, samples):
    (tmp_path / "add.csv").write_text(KERNELS)
    api = samples / "math/sub/tests/st/arch35/ttk_aclnn_sub_st.csv"
    done = opconv("gen-data", "add.csv", api, "--for", "ttk", "-o", "data", "--seed", 3)
    assert done.returncode == 0
    assert "skip unknown in add.csv: no reference" in done.stderr
    assert "wrote 5 cases to data, 1 skip" in done.stderr
    sets = {folder.name: replay_set(folder) for folder in (tmp_path / "data").iterdir()}
    # The digest is that of `printf ../up | sha256sum`.
    assert sets.keys() == {"plain", "blocked", "up-8c722b8ae2c9", "brain", "sub_float32_alpha"}
    assert (tmp_path / "data/up-8c722b8ae2c9/golden_0_int64__shape_scalar.bin").exists()
    assert (tmp_path / "data/blocked/golden_0_float32__shape_1x2x3x3x16.bin").exists()
    assert not sets["blocked"]["input"][0].reshape(2, 9, 16)[1, :, 4:].any()

    for name, arrays in sets.items():
        if name == "sub_float32_alpha":
            (first, second, out), [[alpha]] = arrays["input"], arrays["scalar"]
            assert (alpha, out.tolist()) == (2, [1] * 10)
            output = (first.reshape(2, 5) - alpha * second).ravel()
        else:
            output = arrays["input"][0] + arrays["input"][1]
        assert arrays["golden"][0].tobytes() == output.tobytes()
        output[-1] += 9 * (name == "brain")
        dump(tmp_path / "device", "folders", name, "output", [output])
    done = opconv("run", "add.csv", api, "--backend", "replay:device", "--seed", 3, "--output-format", "json")
    assert done.returncode == 1
    assert verdicts(done) == {
        **dict.fromkeys(["plain", "blocked", "../up", "sub_float32_alpha"], "pass"),
        "brain": "fail",
        "unknown": "skip",
    }


def test_msopst(opconv, tmp_path, samples):
    cases = samples / "math/add_n/tests/st/msopst/AddN_case.json"
    (tmp_path / "add.csv").write_text(KERNELS)
    done = opconv("gen-data", cases, "add.csv", "--for", "msopst", "-o", "out")
    assert done.returncode == 0
    assert "skip plain, blocked, ../up and 2 more in add.csv: msOpST finds files by" in done.stderr
    run, name = tmp_path / "out/AddN/run/out", "Test_AddN_case_001_ND_float"
    total = sum(load(run / f"test_data/data/{name}_input_{at}.bin", "float32") for at in range(3))
    expected = load(run / f"test_data/data/expect/{name}_expect_output_0_float.bin", "float32")
    np.testing.assert_allclose(total, expected, atol=1e-6)
    (run / "result_files").mkdir()
    total.tofile(run / f"result_files/{name}_output_0.bin")
    # Another seed, so the inputs must come from the folder.
    done = opconv("run", cases, "--backend", "replay:out", "--seed", 9, "--output-format", "json")
    assert (done.returncode, verdicts(done)) == (0, {name: "pass"})


def test_only_a_folder_of_data_is_replaced(opconv, tmp_path):
    (tmp_path / "add.csv").write_text(KERNELS)
    for path in ("data/plain/input_7_int8.bin", "data/brain/notes.txt"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text("old")
    done = opconv("gen-data", "add.csv", "--for", "ttk", "-o", "data", "--case", "plain", "--case", "brain")
    assert done.returncode == 1
    assert "holds more than a case's data" in done.stderr
    assert len(replay_set(tmp_path / "data/plain")["input"]) == 2
    assert [path.name for path in (tmp_path / "data/brain").iterdir()] == ["notes.txt"]
    assert {path.name for path in (tmp_path / "data").iterdir()} == {"plain", "brain"}


def test_colliding_names_are_refused_before_anything_is_written_by_any_shard(opconv, tmp_path):
    (tmp_path / "add.csv").write_text(KERNELS.replace("brain", "PLAIN"))
    done = opconv("gen-data", "add.csv", "--for", "ttk", "-o", "data", "--shard", "2/9")
    assert done.returncode == 2
    assert "would write the same files" in done.stderr
    assert not (tmp_path / "data").exists()

from support.plugin_runs import python

MODULE = "import shic\n@shic.kernel\ndef twice(x):\n    return 2 * x\nprint(twice(4))\n"


def test_a_kernel_runs_where_numba_can_write_nowhere(tmp_path, monkeypatch):
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()  # No folder can be made at or under a file, even by root.
    for variable in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert python("module.py", cwd=tmp_path).stdout == "8\n"

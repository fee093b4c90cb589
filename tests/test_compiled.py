import importlib
import sys

from uncrowd import compiled
from uncrowd.compiled import kernel


def test_a_kernel_runs_where_it_cannot_be_cached():
    exec(compile("def double(number): return 2 * number", "/no/such/folder/module.py", "exec"), module := {})
    assert kernel(module["double"])(2) == 4


def test_a_cached_kernel_is_compiled_again_once_another_file_has_changed(tmp_path, monkeypatch):
    (file := tmp_path / "module.py").write_text("from uncrowd import compiled\ndef read(): return compiled.AHEAD\n")

    def read():
        monkeypatch.delitem(sys.modules, "module", raising=False)
        return kernel(importlib.import_module("module").read)()

    monkeypatch.syspath_prepend(file.parent)
    first = read()
    monkeypatch.setattr(compiled, "AHEAD", first + 1)
    assert read() == first
    monkeypatch.setattr(compiled, "_sources_digest", lambda: "of an upgrade")
    assert read() == first + 1

from uncrowd.compiled import kernel


def test_a_kernel_runs_where_it_cannot_be_cached():
    exec(compile("def double(number): return 2 * number", "/no/such/folder/module.py", "exec"), module := {})
    assert kernel(module["double"])(2) == 4

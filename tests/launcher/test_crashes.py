from loadtests.crashes import VICTIMS, crash_rounds


def test_no_kill_loses_a_write_or_serves_half_a_plan(tmp_path):
    rounds = crash_rounds(tmp_path, VICTIMS)

    assert [each.victim for each in rounds] == list(VICTIMS)
    for each in rounds:
        assert min(each.acknowledged, each.lists_read) > 0
        assert (each.lost, each.broken_lists, each.failed_solves) == (0, 0, 0), each

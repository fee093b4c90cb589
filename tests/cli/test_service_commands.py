def lists(client):
    reply = client.batch_recommendations([f"s{number}" for number in range(1, 3000, 10)])
    return [[item.job_id for item in result.items] for result in reply.results]


def records(client):
    return {job.id: job for job in client.jobs()}, {seeker.id: seeker for seeker in client.seekers()}


def test_a_backup_gives_an_empty_service_the_same_records_and_lists(demo, service, tmp_path):
    file, truncated = tmp_path / "uncrowd.backup", tmp_path / "truncated.backup"
    assert demo.command("backup", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0

    truncated.write_bytes(file.read_bytes()[:-100])
    refused = service.command("restore", truncated)
    assert (refused.returncode, records(service.client)) == (2, ({}, {}))
    assert "Traceback" not in refused.stderr

    assert "900 jobs, 3,000 seekers" in service.command("restore", file).stdout
    assert records(service.client) == records(demo.client)

    solved = service.command("solve", "--wait")
    assert solved.returncode == 0
    assert "is active" in solved.stdout
    assert lists(service.client) == lists(demo.client)


def test_a_failed_backup_leaves_the_last_one(demo, tmp_path):
    file = tmp_path / "uncrowd.backup"
    file.write_text("yesterday's")
    failed = demo.command("backup", file, "--url", f"{demo.url}/nowhere")
    assert failed.returncode == 1
    assert [each.read_text() for each in tmp_path.iterdir()] == ["yesterday's"]

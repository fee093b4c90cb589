def test_the_service_sends_seekers_past_a_job_with_many_pending_applications(service):
    def post(kind, rows):
        assert service.http.post(f"/v1/{kind}", json=rows).json()["accepted"] == len(rows)

    def first_job_after_a_solve():
        service.client.solve(policy="hires", k=1)
        return service.http.get("/v1/seekers/ada/recommendations?n=1").json()["items"][0]["job_id"]

    chances = {"popular": 0.9, "quiet": 0.5}
    post("jobs", [{"id": job, "capacity": 1} for job in chances])
    post("scores", [{"seeker_id": "ada", "job_id": job, "p_apply": p, "p_accept": 0.5} for job, p in chances.items()])
    assert first_job_after_a_solve() == "popular"

    applicants = [{"seeker_id": f"s{number}", "job_id": "popular"} for number in range(6)]
    post("scores", [pair | {"p_apply": 0.9, "p_accept": 0.5} for pair in applicants])
    post("events", [pair | {"type": "apply"} for pair in applicants])
    assert first_job_after_a_solve() == "quiet"

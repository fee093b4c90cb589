from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tests.support.markets import awkward_market
from uncrowd.market.eligibility import eligible, eligible_rows
from uncrowd.market.market import Market

NOW = datetime(2030, 1, 1, tzinfo=UTC)
HOME = {"latitude": 45.0, "longitude": 5.0, "max_distance_km": 100.0}
FAR = {"latitude": 46.0, "longitude": 5.0}  # 111 km
HOURLY = {"salary_max": 20.0, "salary_period": "hour", "salary_currency": "EUR"}
LICENSED = {"required_licences": ["HGV", "CPC", "hgv"]}
ABROAD = {"remote": True, "remote_countries": ["US", "CA"]}
NO_DRIVING = {"excluded_titles": ["driver", "qzx", ""]}
BLOCKED = [
    ("Securitas USA", "Securitas USA, Inc."),
    ("Securitas USA, Inc.", "SECURITAS"),
    ("Securitas USA, Sodexo", "Securitas USA"),
    ("Securitas USA, Sodexo", "Sodexo S.A."),
    ("Macy's", "Macy’s"),
    ("Macy´s", "Macy&amp;#39;s"),
    ("Café Étoile", "Cafe\u0301 E\u0301toile SARL"),
    ("Petal and Stem Ltd", "Petal &amp; Stem LLC"),
    ("Mueller GmbH & Co. KG", "Müller AG"),
    ("Home Depot", "The Home Depot"),
    ("JPMorgan", "J.P. Morgan Chase & Co."),
    ("Żabka Sp. z o.o.", "Zabka S.A."),
    ("Ромашка", "ООО «Ромашка»"),
    ("ソニー", "ソニー株式会社"),
    ("Acme", "Staffers (ＡＣＭＥ)"),
    ("!!!", "!!!"),
]
NOT_BLOCKED = [
    ("Acme", "Acmetech"),
    ("Acme Foods", "Acme Steel"),
    ("Acme, Inc.", "Globex, Inc."),
    ("Acme (UK)", "Globex (UK)"),
    (" ", "Acme"),
]


@pytest.mark.parametrize(
    ("job", "seeker", "event", "expected"),
    [
        ({}, {}, None, True),
        ({"status": "closed"}, {}, None, False),
        ({"capacity": 0}, {}, None, False),
        ({"expires_at": NOW}, {}, None, False),
        ({"expires_at": NOW.replace(second=1)}, {}, None, True),
        ({}, {"status": "inactive"}, None, False),
        (FAR, HOME, None, False),
        (FAR, HOME | {"max_distance_km": 112.0}, None, True),
        (FAR | {"remote": True}, HOME, None, True),
        ({}, HOME, None, True),
        (HOME, HOME | {"max_distance_km": 0.0}, None, True),
        ({"contract_type": "temporary"}, {"contract_types": ["permanent"]}, None, False),
        ({"contract_type": "Permanent"}, {"contract_types": ["permanent"]}, None, True),
        ({}, {"contract_types": ["permanent"]}, None, True),
        ({"contract_type": "FULL_TIME"}, {"contract_types": ["Full-time"]}, None, True),
        ({"contract_type": "parttime, fulltime"}, {"contract_types": ["Full-time"]}, None, True),
        ({"contract_type": "F"}, {"contract_types": ["Full-time"]}, None, True),
        ({"contract_type": "P/T"}, {"contract_types": ["Full-time"]}, None, False),
        ({"contract_type": "fulltime"}, {"contract_types": ["full time"]}, None, True),
        ({"contract_type": "a", "contract_types": ["b", "c"]}, {"contract_types": ["c", "d"]}, None, True),
        ({"contract_types": ["b", "c"]}, {"contract_types": ["d"]}, None, False),
        (HOURLY, {"min_salary": 41_600.0}, None, True),
        (HOURLY, {"min_salary": 41_601.0}, None, False),
        (HOURLY, {"min_salary": 161.0, "salary_period": "day", "salary_currency": "EUR"}, None, False),
        (HOURLY, {"min_salary": 3_400.0, "salary_period": "month"}, None, True),
        (HOURLY | {"salary_max": 10.01}, {"min_salary": 400.4, "salary_period": "week"}, None, True),
        (HOURLY, {"min_salary": 1e6, "salary_currency": "JPY"}, None, True),
        ({"salary_max": 20.0}, {"min_salary": 1e6}, None, True),
        ({"salary_min": 20.0, "salary_period": "hour"}, {"min_salary": 1e6}, None, True),
        (LICENSED, {}, None, True),
        (LICENSED, {"licences": []}, None, False),
        (LICENSED, {"licences": ["cpc", "CPC"]}, None, False),
        (LICENSED, {"licences": ["first aid", " hgv ", "cpc"]}, None, True),
        ({}, {"licences": []}, None, True),
        (ABROAD, {"country": "FR"}, None, False),
        (ABROAD, {"country": "CA"}, None, True),
        (ABROAD, {}, None, True),
        (ABROAD | {"remote": False}, {"country": "FR"}, None, True),
        ({"remote": True}, {"country": "FR"}, None, True),
        ({"employer": " STRASSE "}, {"blocked_employers": ["Straße"]}, None, False),
        *(({"employer": employer}, {"blocked_employers": [block]}, None, False) for block, employer in BLOCKED),
        *(({"employer": employer}, {"blocked_employers": [block]}, None, True) for block, employer in NOT_BLOCKED),
        ({"contract_type": "Inte\u0301rim"}, {"contract_types": ["interim"]}, None, True),
        ({"required_licences": ["C+E", "Driver’s licence"]}, {"licences": ["CE", "drivers licence"]}, None, True),
        ({"required_licences": ["C++"]}, {"licences": ["C", "C#"]}, None, False),
        ({"required_licences": ["CACES 1.5"]}, {"licences": ["CACES 15"]}, None, False),
        ({}, {"remote_only": True}, None, False),
        ({"remote": True}, {"remote_only": True}, None, True),
        ({}, {"remote_only": False}, None, True),
        *(({"title": title}, NO_DRIVING, None, False) for title in ("Bus driver", "LKW-Fahrer (m/w/d)", "Qzx lead")),
        *(({"title": title}, NO_DRIVING, None, True) for title in ("Dispatcher", "Truck mechanic", "Wvk", None)),
        *(({"capacity": 2}, {}, kind, False) for kind in ("apply", "dismiss", "reject", "hire")),
        ({}, {}, "click", True),
    ],
)
def test_the_rule(job, seeker, event, expected):
    events = event and pl.DataFrame([{"seeker_id": "s", "job_id": "j", "type": event}])
    jobs, seekers = pl.DataFrame([job | {"id": "j"}]), pl.DataFrame([seeker | {"id": "s"}])
    market = Market.from_tables(jobs, seekers, events, now=NOW.timestamp())
    assert eligible(market, np.arange(1), np.arange(1)).item() is expected


def test_a_seekers_own_jobs_follow_the_same_rule_as_shared_ones():
    market, seekers = awkward_market(), np.arange(300)
    own = np.random.default_rng(0).random((300, 400)).argsort()[:, :50]
    expected = np.take_along_axis(eligible(market, seekers, np.arange(400)), own, 1)
    assert (eligible(market, seekers, own) == expected).all()


def test_hires_use_up_openings_unless_no_capacity_was_given():
    jobs = pl.DataFrame({"id": ["three", "unsaid"], "capacity": [3, None]})
    hires = pl.DataFrame({"seeker_id": ["a", "a", "b", "b"], "job_id": ["three"] * 3 + ["unsaid"], "type": "hire"})
    assert Market.from_tables(jobs, events=hires).jobs.openings.tolist() == [1, 1]


def test_one_seeker_gets_the_jobs_that_a_solve_gives_them():
    market = awkward_market(60, 400)
    rows = np.arange(1, 400, 2)
    expected = eligible(market, np.arange(60), rows)
    assert 0.05 < expected.mean() < 0.95
    for row in range(60):
        found = eligible_rows(market.seekers.take(np.array([row])), market.jobs, rows, market.now)
        assert found.tolist() == rows[expected[row]].tolist()

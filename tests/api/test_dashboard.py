"""The dashboard in a real browser."""

import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import Route, expect

from loadtests.service import wait_until
from tests.support.pages import assert_readable, press, tile, visit
from uncrowd.market.demo import simulate

MARKUP = "<img src=x onerror=\"document.title='taken'\"><b>Chef</b>"
SEEKER = "a/b é"
CONTRAST = """([text, ground]) => {
    const luminance = (colour) => colour.match(/\\d+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
    const style = (selector) => getComputedStyle(document.querySelector(selector));
    const ratio = luminance(style(text).color) / luminance(style(ground).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}"""


@pytest.fixture(scope="module")
def site(service):
    """With a plan, and markup in every ad."""
    market = simulate(datetime.now(UTC), seekers=200, jobs=80)
    service.client.upsert("seekers", [*market.seekers, market.seekers[0] | {"id": SEEKER}])
    service.client.upsert("jobs", [job | {"title": job["title"] + MARKUP, "employer": MARKUP} for job in market.jobs])
    service.client.upsert("jobs", [{"id": "old #1?", "title": "Lamplighter", "expires_at": "2001-01-01"}])
    service.client.solve()
    return service


def test_the_first_steps_work_as_shown_and_stay_until_a_plan_has_seekers(page, launch_service):
    with launch_service() as empty:
        visit(page, empty, "")
        expect(page.get_by_text("The service is empty")).to_be_visible()
        assert_readable(page)
        assert page.inner_text("#demo-step") == "uncrowd up --demo --port 0"  # as the demo fixture runs it
        first, *rest = page.inner_text("#steps").splitlines()
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        shell = {"shell": True, "check": True, "cwd": Path(__file__).parents[2] / "examples", "env": {"PATH": path}}

        subprocess.run(first, **shell)
        assert empty.client.solve().figures.seekers == 0
        page.reload()
        expect(page.locator("#holdings")).to_contain_text("0 seekers")
        subprocess.run(" && ".join(rest), **shell)
        page.reload()
        expect(page.locator("#measures")).to_contain_text("Peak load")


def test_the_overview_compares_the_plan_with_greedy_from_its_own_files(page, site):
    requested, figures = [], site.client.monitoring()
    page.on("request", lambda request: requested.append(request.url))
    visit(page, site, "overview")
    expect(page.locator("#measures")).to_contain_text(f"greedy {figures.greedy.peak_load:.1f}×")
    expect(page.locator("#policy")).to_contain_text(figures.policy_reason)
    expect(page.locator("#verdict")).to_contain_text("Only a trial can tell whether that makes more hires")
    assert min(page.evaluate(CONTRAST, [tone, "body"]) for tone in (".greedy", ".plan", ".muted")) >= 4.5
    expect(page.locator("#crowded")).to_contain_text(MARKUP)
    assert_readable(page)
    assert all(url.startswith(f"{site.url}/") for url in requested)


def test_the_overview_says_what_boosts_cost_while_there_are_any(page, site):
    def boost(factor):
        site.client.upsert("jobs", [{"id": job.id, "boost": factor} for job in site.client.jobs()][1::4])
        figures = site.client.solve().figures
        page.reload()
        expect(page.locator("#measures")).to_contain_text("Relevance given up")
        return figures.boost_loss

    visit(page, site, "overview")
    cost = boost(5)
    (shown,) = re.findall(r"with ([\d.]+)% for boosts", page.inner_text("#measures"))
    assert float(shown) == pytest.approx(100 * cost, abs=0.051)
    assert_readable(page)
    boost(1)
    expect(page.locator("#measures")).not_to_contain_text("boosts")


def test_an_ad_is_found_and_diagnosed(page, site):
    def search(words):
        page.get_by_label("Title, employer, town or id").fill(words)
        press(page, "Find ads")

    visit(page, site, "ads")
    search(f"{MARKUP} nothing")
    expect(page.locator("#ad")).to_contain_text(f"No ad has all of “{MARKUP} nothing”")
    assert_readable(page)
    search("lamplighter")
    page.get_by_role("link", name="Lamplighter").click()
    expect(page.locator("#ad .notice").first).to_contain_text("It expired on 2001-01-02")
    assert_readable(page)


def test_looking_at_a_seeker_counts_nowhere(page, site):
    def served():
        return [sum(traffic.lists.values()) for traffic in site.client.overview().traffic.values()]

    visit(page, site, "seekers")
    page.get_by_label("Seeker id").fill(SEEKER)
    press(page, "Show list")
    expect(page.locator("#list tbody tr")).to_have_count(10)
    expect(page.locator("#list")).to_contain_text(MARKUP)
    assert_readable(page)
    site.client.recommendations(SEEKER)
    assert wait_until(lambda: any(counts := served()) and counts) == [1, 0]

    page.get_by_role("link", name="Overview").click()
    page.reload()
    expect(page.locator("#traffic tr", has_text="Peak load").locator("td.plan")).to_have_text("–")
    page.get_by_role("link", name="History").click()
    page.get_by_text("Day by day").click()
    expect(page.locator("#history td[data-heading=Lists]").first).to_have_text("1")
    assert_readable(page)


def test_a_preview_says_what_serving_it_would_do_and_its_options_last(page, site):
    site.client.solve()
    page.clock.install()
    visit(page, site, "plans")
    press(page, "Roll back")
    press(page, "Serve it")
    expect(page.get_by_text("A plan is pinned")).to_be_visible()
    assert_readable(page)

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Relevance budget").fill("15%")
    page.get_by_label("Max load").fill("1.01")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("lifts the pin")
    preview = site.client.plans()[0]
    assert (preview.status, len(preview.figures.warnings) > 0) == ("inactive", True)
    for caution in preview.figures.warnings:
        expect(page.locator("#preview")).to_contain_text(caution)
    assert_readable(page)

    press(page, "Serve this plan")
    expect(page.get_by_text("A plan is pinned")).to_be_hidden()
    expect(page.locator(".field", has_text="Relevance budget")).to_contain_text("Saved, since")
    assert site.client.solve().options["relevance_budget"] == 0.15
    page.get_by_role("link", name="Plans").click()
    page.clock.fast_forward(10_000)
    expect(page.locator("#plans tbody tr").first).to_contain_text(site.client.plans()[0].id)
    expect(page.locator("#plans tbody tr").first).to_contain_text("Relevance budget 0.15")
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_label("Relevance budget")).to_be_visible()
    expect(page.locator("#preview")).to_be_empty()

    for label in "Relevance budget", "Max load":
        page.get_by_label(label).fill("")
    press(page, "Save")
    expect(page.locator("#setting-warnings")).to_be_empty()


def test_a_bad_setting_is_named_and_one_that_ends_learning_is_asked_about(page, site):
    visit(page, site, "settings")
    page.get_by_label("Relevance budget").fill("2")
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text("relevance_budget must be from 0 to 1")
    expect(page.locator(".field", has_text="Relevance budget")).to_contain_text("From 0 to 1, or a percentage")
    page.get_by_role("link", name="Plans").click()
    expect(page.locator("#notices")).to_be_empty()
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Relevance budget").fill("0.2")
    page.get_by_label("Policy").select_option("hires")
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text("0 dated applications, and learning takes 100")
    press(page, "Preview")
    expect(page.locator("#notices")).to_contain_text("The solve failed: the hires policy needs")
    assert not site.client.overview().last_solve_failed
    page.get_by_label("Policy").select_option("balanced")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("learning is off")
    press(page, "Cancel")
    expect(page.locator("#notices")).to_be_empty()
    assert site.client.settings().options["relevance_budget"].source == "default"


def test_typing_in_settings_outlives_a_solve_and_a_change_by_someone_else(page, site):
    page.clock.install()
    visit(page, site, "settings")
    page.get_by_label("Max loss").fill("0.3")
    site.client.change_settings(max_loss=0.4)
    site.client.solve()
    page.clock.fast_forward(10_000)
    expect(page.locator(".field", has_text="Max loss")).to_contain_text("Saved, since")
    page.keyboard.type("5")
    expect(page.get_by_label("Max loss")).to_have_value("0.35")
    site.client.change_settings(max_loss=None)
    site.client.solve()


def test_a_double_click_on_roll_back_only_asks_and_names_the_plan(page, site):
    serving, _ = site.client.solve().id, site.client.solve()
    visit(page, site, "plans")
    page.get_by_role("button", name="Roll back").first.dblclick()
    expect(page.get_by_role("dialog")).to_contain_text(serving)
    page.get_by_role("button", name="Serve it").dispatch_event("click", {"detail": 2})
    press(page, "Cancel")
    assert not any(plan.pinned for plan in site.client.plans())


def test_a_trial_starts_on_the_terms_shown_and_notes_a_change_of_settings(page, site):
    def edit_while_loading(route):
        page.get_by_label("Days").fill("90")
        route.continue_()

    visit(page, site, "trials")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.route(
        "**/admin/trials", lambda route: (edit_while_loading if route.request.post_data else Route.continue_)(route)
    )
    page.route("**/monitoring/overview", lambda route: None)
    press(page, "See what it could detect")
    expect(page.locator("#outlook")).to_contain_text("unknown what this trial could detect")
    expect(page.get_by_role("button", name="Start trial")).to_be_disabled()  # until the page has refreshed
    page.unroute_all()
    assert site.client.trials() == []
    press(page, "Start trial")
    expect(page.locator("#trials h2")).to_have_text(f"{MARKUP} running")
    expect(page.locator("#trials")).to_be_focused()
    assert site.client.trials()[0].days == 90
    assert_readable(page)

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Max loss").fill("0.5")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("A trial is running")
    press(page, "Save anyway")
    expect(page.locator(".field", has_text="Max loss")).to_contain_text("Saved, since")
    page.get_by_role("link", name="Trials", exact=True).click()
    expect(page.locator("#trials")).to_contain_text("max_loss 0.5")
    expect(page.locator("#notices")).to_be_empty()
    press(page, "Stop trial")
    press(page, "Stop it")
    expect(page.locator("#trials .badge")).to_have_text("ended")


def test_under_hires_the_overview_leads_with_the_estimate(page, demo):
    figures = demo.client.monitoring()
    visit(page, demo, "overview")
    page.get_by_label("Key", exact=True).fill(demo.environment["UNCROWD_API_KEY"])
    press(page, "Open")
    expect(page.locator("#verdict")).to_contain_text(
        re.compile("estimated to make .* hires .* give up .* only a trial")
    )
    expect(tile(page, "Hires, estimated")).to_have_text(f"{figures.expected.plan.hires:,.1f}")
    expect(page.locator("#track-record")).to_contain_text(figures.ranking_learnt[-1])
    assert_readable(page)


def test_solving_by_keyboard_keeps_the_focus(page, site):
    visit(page, site, "plans")
    button, before = page.get_by_role("button", name="Solve now"), site.client.plans()[0].id
    expect(button).to_be_enabled()
    button.press("Enter")
    expect(page.locator("#plans tbody tr").first).not_to_contain_text(before)
    expect(button).to_be_enabled()
    expect(button).to_be_focused()


def test_the_page_says_when_the_service_is_away_or_hung_and_recovers(page, site):
    def assert_noticed():
        expect(page.locator("#notices")).to_contain_text("The service does not answer")
        expect(page.locator("#notices")).not_to_contain_text("Solving…")

    def assert_recovered():
        page.clock.fast_forward(10_000)
        expect(page.locator("#notices")).not_to_contain_text(re.compile("answer|reply"))

    page.clock.install()
    visit(page, site, "overview")
    expect(page.locator("#measures")).to_be_visible()
    page.context.set_offline(True)
    press(page, "Solve now")
    assert_noticed()
    page.context.set_offline(False)
    assert_recovered()

    (api,) = site.processes("api")
    api.suspend()
    try:
        press(page, "Solve now")
        wait_until(lambda: page.clock.fast_forward(9_000) or "does not answer" in page.inner_text("#notices"))
        assert_noticed()
    finally:
        api.resume()
    assert_recovered()


def test_each_key_opens_its_own_part(page, demo):
    def enter(key):
        page.get_by_label("Key", exact=True).fill(key)
        press(page, "Open")

    visit(page, demo, "settings")
    enter("a-guess")
    expect(page.get_by_text("That key is not valid")).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()

    enter(demo.environment["UNCROWD_API_KEY"])
    expect(page.get_by_text("This view takes the admin key")).to_be_visible()
    expect(page.get_by_role("button", name="Solve now")).to_be_disabled()

    press(page, "Change key")
    enter(demo.environment["UNCROWD_ADMIN_KEY"])
    expect(page.get_by_role("button", name="Solve now")).to_be_enabled()
    expect(page.get_by_label("Relevance budget")).to_be_visible()
    assert_readable(page)

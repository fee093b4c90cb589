// The page's state, and what its buttons do.

import { byId, element, note, percent, show, text } from "./dom.js";
import { lorenzChart } from "./lorenz.js";
import { call, hasKey, setKey, solve } from "./service.js";
import * as views from "./views.js";

const REFRESH_MILLISECONDS = 10_000;

const state = {
  overview: null,
  plans: null, // stays null without the admin key
  locked: false,
  previewId: null,
  activity: null, // what a button is doing now
  outage: null, // why the last refresh failed
  failure: null, // why the last action failed
};
let refreshes = 0;

async function refresh() {
  const turn = ++refreshes;
  let news;
  try {
    const overview = await call("GET", "monitoring/overview");
    news = { overview, plans: await history(), locked: false, outage: null };
  } catch (error) {
    const locked = error.status === 401;
    const refusal = { locked, overview: null, outage: hasKey() ? "That key is not valid." : null };
    news = locked ? refusal : { outage: error.message };
  }
  if (turn !== refreshes) return; // a later refresh has overtaken this one
  if (!state.plans?.length) startAtActiveBudget(news.plans);
  Object.assign(state, news);
  render();
}

async function history() {
  try {
    return (await call("GET", "admin/plans")).items;
  } catch (error) {
    if (error.status === 403) return null;
    throw error;
  }
}

async function act(activity, action) {
  Object.assign(state, { activity, failure: null });
  render();
  await action().catch((error) => (state.failure = error.message));
  state.activity = null;
  await refresh();
}

function solveShowingProgress(options) {
  return solve(options, ({ stage, status, progress }) => {
    state.activity = `Solving: ${stage ?? status} (${percent(progress)})`;
    render();
  });
}

function actionButton(label, method, path) {
  const onclick = () => act(`${label}…`, () => call(method, path));
  return element("button", { onclick, disabled: state.activity !== null, value: path }, label);
}

function activateButton(plan, label) {
  return actionButton(label, "POST", `admin/plans/${encodeURIComponent(plan.id)}/activate`);
}

function render() {
  const { overview, plans, locked } = state;
  const figures = overview?.figures;
  byId("sign-in").hidden = !locked;
  byId("change-key").hidden = locked || !hasKey();
  byId("solve").hidden = !overview;
  byId("empty").hidden = !overview || Boolean(figures?.jobs);
  byId("plan").hidden = !figures?.jobs;
  for (const button of document.querySelectorAll("[data-admin]")) {
    button.disabled = !plans || state.activity !== null;
    button.title = plans ? "" : "This takes the admin key.";
  }
  byId("status").textContent = figures ? views.summary(figures) : "";
  show("notices", ...notices());
  if (overview) byId("holdings").textContent = views.holdings(overview);
  if (figures) renderPlan(overview, plans);
}

function renderPlan({ figures, exposure, traffic }, plans) {
  show("measures", ...views.tiles(figures));
  show("lorenz", lorenzChart(exposure.lorenz));
  show("traffic", views.trafficTable(traffic));
  show("crowded", views.jobsTable(exposure.crowded));
  show("overlooked", views.jobsTable(exposure.overlooked));
  const actionFor = (plan) => {
    const older = new Date(plan.figures.created_at) < new Date(figures.created_at);
    return plan.status === "active" ? null : activateButton(plan, older ? "Roll back" : "Activate");
  };
  show("history", plans ? views.historyTable(plans, actionFor) : note("The history takes the admin key."));
  const preview = plans?.find((plan) => plan.id === state.previewId && plan.status !== "active");
  show("preview", ...(preview ? previewPanel(figures, preview) : []));
}

function previewPanel(active, preview) {
  const lasting = note("It serves until the next solve. To keep the budget, set UNCROWD_RELEVANCE_BUDGET.");
  return [
    element("div", { className: "scroll" }, views.previewTable(active, preview.figures)),
    element("div", { className: "row" }, activateButton(preview, "Serve this plan"), lasting),
  ];
}

function notices() {
  const { overview, plans, activity, outage, failure } = state;
  const newest = overview && plans?.[0];
  const pinned = overview && plans?.some((plan) => plan.pinned);
  return [
    ["failure", outage && (overview ? `${outage} These figures may be out of date.` : outage)],
    ["failure", failure],
    ["failure", overview?.worker_alive === false && "No worker is running, so no new plan will be made."],
    ["failure", overview?.last_solve_failed && !failure && "The last solve failed. The worker's log says why."],
    ["failure", newest?.status === "held" && `The newest plan is held: ${newest.reason}`],
    ["plan", activity],
    ["greedy", pinned && "A plan is pinned, so newer ones do not serve.", actionButton("Unpin", "DELETE", "admin/pin")],
    ...(overview?.figures?.warnings ?? []).map((warning) => ["greedy", warning]),
  ]
    .filter(([, message]) => message)
    .map(([colour, message, button]) => element("div", { className: `notice ${colour}` }, text("", message), button));
}

async function showList(seekerId) {
  const path = `seekers/${encodeURIComponent(seekerId)}/recommendations`;
  try {
    const lists = [call("GET", `${path}?include=job&explain=true`), call("GET", `${path}?ranking=greedy`)];
    show("list", ...views.explainedList(...(await Promise.all(lists))));
  } catch (error) {
    show("list", note(error.message, "failure"));
  }
}

const chosenBudget = () => byId("budget").valueAsNumber / 100;
const showBudget = () => (byId("budget-value").value = percent(chosenBudget()));

function startAtActiveBudget(plans) {
  const budget = plans?.find((plan) => plan.status === "active")?.options?.relevance_budget;
  if (budget !== undefined) byId("budget").value = 100 * budget;
  showBudget();
}

function onSubmit(id, handle) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

function useKey(key) {
  setKey(key);
  byId("key").value = "";
  show("list");
  refresh();
}

onSubmit("sign-in", () => useKey(byId("key").value.trim()));
onSubmit("seeker-form", () => showList(byId("seeker").value));
onSubmit("preview-form", () =>
  act("Solving…", async () => {
    const options = { policy: "balanced", relevance_budget: chosenBudget(), activate: false };
    state.previewId = await solveShowingProgress(options);
  }),
);
byId("solve").addEventListener("click", () => act("Solving…", () => solveShowingProgress({})));
byId("change-key").addEventListener("click", () => useKey(null));
byId("budget").addEventListener("input", showBudget);

setInterval(() => document.hidden || state.locked || refresh(), REFRESH_MILLISECONDS);
refresh();

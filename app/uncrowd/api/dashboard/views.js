// Each function turns a reply of the API into a part of the page.

import { ago, count, element, fixed, moment, note, percent, plural, table, text, times } from "./dom.js";

const MEASURES = [
  { name: "peak_load", label: "Peak load", format: times, meaning: "Busiest job, in fair shares" },
  { name: "coverage", label: "Coverage", format: percent, meaning: "Jobs shown to anyone" },
  { name: "capacity_divergence", label: "Divergence", format: fixed(3), meaning: "From the openings; 0 is best" },
  { name: "congestion", label: "Congestion", format: fixed(3), meaning: "Ignores capacity; -1 is best" },
];
const SOURCES = {
  plan: "From the plan.",
  live: "Scored now, with the plan's prices.",
  fallback: "The fallback, since no job is related to this seeker.",
};
const STATUS_COLOURS = { active: "plan", held: "failure" };

const small = (content) => element("small", {}, content);
const loss = (figures) => percent(figures.relevance_loss);
const [PEAK_LOAD, COVERAGE, DIVERGENCE] = MEASURES;

function measureColumn({ name, label, format }, spreadOf, className = "number") {
  return [label, (row) => (spreadOf(row) ? format(spreadOf(row)[name]) : "–"), className];
}

export function summary({ seekers, jobs, policy, scorer, created_at }) {
  const made = `${policy} plan, made ${ago(created_at)}`;
  return [plural(seekers, "seeker"), plural(jobs, "job"), made, `${scorer} scorer`].join(" · ");
}

export function tiles(figures) {
  const tile = (label, value, comparison, meaning) => {
    const parts = [element("h2", {}, label), element("strong", {}, value), comparison, small(meaning)];
    return element("div", { className: "card" }, ...parts);
  };
  return [
    ...MEASURES.map(({ name, label, format, meaning }) =>
      tile(label, format(figures.plan[name]), text("greedy", `greedy ${format(figures.greedy[name])}`), meaning),
    ),
    tile(
      "Relevance given up",
      loss(figures),
      text("", `at worst ${percent(figures.worst_loss)}`),
      "The mean over seekers",
    ),
  ];
}

function jobName(id, { title, employer, location }) {
  const details = [title && id, employer, location].filter(Boolean).join(" · ");
  return element("div", { title: `${title ?? ""}\n${details}` }, element("bdi", {}, title || id), small(details));
}

export function jobsTable(jobs) {
  if (!jobs.length) return note("None.");
  const longest = Math.max(1, ...jobs.flatMap((job) => [job.load, job.greedy_load]));
  const bar = (ranking, load) => {
    const fill = element("div", { className: "fill" });
    fill.style.width = `${(100 * load) / longest}%`;
    const track = element("div", { className: "track" }, fill);
    return element("div", { className: `bar ${ranking}`, title: ranking }, text("", times(load)), track);
  };
  const legend = text("", text("plan", "Plan"), " and ", text("greedy", "greedy"));
  return table(
    [
      ["Job", (job) => jobName(job.job_id, job), "job"],
      ["Openings", (job) => count(job.openings_left), "number"],
      [legend, (job) => element("div", {}, bar("plan", job.load), bar("greedy", job.greedy_load))],
    ],
    jobs,
  );
}

export function trafficTable(traffic) {
  const rows = ["plan", "greedy"].map((ranking) => ({
    ...traffic[ranking],
    ranking,
    total: Object.values(traffic[ranking].lists).reduce((sum, lists) => sum + lists, 0),
  }));
  if (!rows.some((row) => row.total)) return note("No list has been served yet.");
  const share = (source) => (row) => (row.total ? percent((row.lists[source] ?? 0) / row.total) : "–");
  const columns = [
    ["Ranking", (row) => text(row.ranking, row.ranking)],
    ["Lists", (row) => count(row.total), "number"],
    ["Live", share("live"), "number minor"],
    ["Fallback", share("fallback"), "number minor"],
    measureColumn(PEAK_LOAD, (row) => row.spread),
    ["Applied per opening", (row) => fixed(2)(row.applications_per_opening), "number"],
    ["Applied per 100 lists", (row) => (row.total ? fixed(1)((100 * row.applications) / row.total) : "–"), "number"],
  ];
  return table(columns, rows);
}

export function previewTable(active, preview) {
  return table(
    [["", ([label]) => label], ...figureColumns(([, figures]) => figures)],
    [
      ["Serving", active],
      ["Preview", preview],
    ],
  );
}

function figureColumns(figuresOf, lossClass = "") {
  const spreadOf = (row) => figuresOf(row).plan;
  return [
    measureColumn(PEAK_LOAD, spreadOf),
    measureColumn(COVERAGE, spreadOf, "number minor"),
    measureColumn(DIVERGENCE, spreadOf, "number minor"),
    ["Given up", (row) => loss(figuresOf(row)), `number ${lossClass}`],
  ];
}

export function explainedList(list, greedyList) {
  if (!list.items.length) return [note("No job is eligible for this seeker.")];
  const greedyRanks = new Map(greedyList.items.map((item) => [item.job_id, item.rank]));
  const columns = [
    ["#", (item) => item.rank, "minor"],
    ["Job", (item) => jobName(item.job_id, item.job ?? {}), "job"],
    ["Why", (item) => text("muted", item.explanation.reasons.map((reason) => reason.text).join(" ")), "reasons"],
    ["Score", (item) => fixed(3)(item.score), "number"],
    ["Price", (item) => fixed(3)(item.price), "number"],
    ["In greedy", (item) => text("greedy", greedyRanks.get(item.job_id) ?? "lower"), "number"],
  ];
  return [note(SOURCES[list.source] ?? ""), table(columns, list.items)];
}

export function historyTable(plans, actionFor) {
  const status = (plan) =>
    element(
      "div",
      {},
      text(`badge ${STATUS_COLOURS[plan.status] ?? "muted"}`, plan.pinned ? `${plan.status}, pinned` : plan.status),
      plan.status === "held" ? small(plan.reason) : null,
    );
  const policy = ({ figures, options }) =>
    figures.policy === "balanced" && options ? `balanced, ${percent(options.relevance_budget)}` : figures.policy;
  return table(
    [
      [
        "Made",
        (plan) =>
          element("div", {}, moment(plan.figures.created_at), element("small", { className: "minor" }, plan.id)),
      ],
      ["Status", status],
      ["Policy", policy, "minor"],
      ["Seekers", (plan) => count(plan.figures.served_seekers), "number minor"],
      ...figureColumns((plan) => plan.figures, "minor"),
      ["", actionFor, "number"],
    ],
    plans,
  );
}

export function holdings({ jobs, seekers, events }) {
  if (!jobs && !seekers) return "The service is empty. Import your exports as they are, then solve:";
  const held = `${plural(jobs, "job")}, ${plural(seekers, "seeker")} and ${plural(events, "event")}`;
  return `The service holds ${held}. Import the rest, then solve:`;
}

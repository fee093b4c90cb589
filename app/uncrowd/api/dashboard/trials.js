// Starting a trial, and reading what it found.

import { block, byId, confirmed, element, note, onSubmit, show, showWhenLoaded, table, text, warnings } from "./dom.js";
import { change, count, moment, orDash, percent, plural } from "./format.js";
import { call, path, PATIENTLY } from "./service.js";
import { act, actionButton, canAct } from "./state.js";

const MEASURES = { hires: "Hires", applications: "Applications", jobs_with_applicant: "Jobs with an applicant" };
const TONES = { better: "plan", worse: "failure" };
const STOPPING = "A stopped trial cannot go on. Stopped early, it gives a verdict only on a very clear difference.";

let running = false;
let counting = false;

export function open() {
  return showWhenLoaded("trials", cards());
}

// A count that fails leaves the last one, which is dated.
export async function poll() {
  if (!running || counting) return;
  counting = true;
  const fresh = await cards().catch(() => null);
  counting = false;
  if (fresh && canAct()) show("trials", ...fresh);
}

async function cards() {
  const [latest, ...earlier] = (await call("GET", "admin/trials")).items;
  running = byId("trial-form").hidden = latest?.status === "running";
  return latest ? [await call("GET", path`admin/trials/${latest.id}`, PATIENTLY), ...earlier].map(card) : [];
}

const terms = () => Object.fromEntries(new FormData(byId("trial-form")));
const propose = (body) => call("POST", "admin/trials", { body, ...PATIENTLY });

async function start() {
  await propose(terms());
  show("outlook");
  await open();
  byId("trials").focus();
}

byId("trial-form").addEventListener("input", () => show("outlook"));
onSubmit("trial-form", () =>
  act("Cutting the market into submarkets", async () => {
    let asked, outlook;
    do {
      asked = terms();
      ({ outlook } = await propose({ ...asked, dry_run: true }));
    } while (JSON.stringify(asked) !== JSON.stringify(terms())); // the form was edited meanwhile
    const button = actionButton("Start trial", "start", () => act("Starting", start), { type: "button", className: "primary" });
    show("outlook", ...outlookPanel(outlook), block("row", button));
  }),
);

function outlookPanel({ cells, detectable, crossing, warnings: cautions }) {
  const least = (measure) => (detectable[measure] === null ? "unknown" : percent(detectable[measure]));
  const columns = [
    ["", (measure) => MEASURES[measure], "main"],
    ["Least change that it would probably show; lower is better", least, "number"],
  ];
  const summary = note(`The seekers fall into ${plural(cells, "submarket")}. ${overlap(crossing, "would compete")}`, "lead");
  return [summary, table(columns, Object.keys(MEASURES)), ...warnings(cautions)];
}

const overlap = (share, verb) => (share === null ? "" : `${percent(share)} of applications ${verb} across arms; lower is better.`);

function card(trial) {
  const isRunning = trial.status === "running";
  // The findings have their own, later figure for the overlap.
  const foreseen = trial.outlook.warnings.filter((warning) => !warning.startsWith("The arms overlap"));
  const stop = () => call("POST", path`admin/trials/${trial.id}/stop`, PATIENTLY).then(open);
  const onclick = async () => (await confirmed([STOPPING], "Stop it")) && act("Stopping", stop);
  return block(
    "card",
    element("h2", {}, element("bdi", {}, trial.name || "Trial"), " ", text(`badge ${isRunning ? "plan" : "muted"}`, trial.status)),
    note(`From ${moment(trial.started_at)} to ${moment(trial.ends_at)}, over ${plural(trial.outlook.cells, "submarket")}.`),
    ...(trial.findings ? findingsPanel(trial, trial.findings) : []),
    ...warnings(trial.findings?.verdict === "unclear" ? foreseen : []),
    ...warnings(trial.notes),
    isRunning ? block("row", actionButton("Stop trial", "stop", onclick)) : null,
  );
}

function findingsPanel(trial, { verdict, summary, effects, level, treatment, control, crossing, warnings: cautions }) {
  const interval = ({ low, high }) => (low === null ? "–" : `${change(low)} to ${high === null ? "any" : change(high)}`);
  const columns = [
    ["", (measure) => MEASURES[measure] + (measure === trial.measure ? " (decides)" : ""), "main"],
    ["Treated: plan", (measure) => count(treatment[measure]), "number plan"],
    [`Control: ${trial.control}`, (measure) => count(control[measure]), "number greedy"],
    ["Change", (measure) => orDash(change)(effects[measure].change), "number"],
    [`${percent(level)} interval`, (measure) => interval(effects[measure]), "number"],
  ];
  const served = `Lists went to ${count(treatment.served_seekers)} treated and ${count(control.served_seekers)} control seekers.`;
  return [
    note(summary, `lead ${TONES[verdict] ?? ""}`),
    table(columns, Object.keys(MEASURES)),
    note("A change allows for how the submarkets differed before the trial. Where its interval spans 0, it could be chance."),
    level > 0.95 ? note("Before the planned end the interval is wider, so that looking often cannot mislead.") : null,
    note(`${served} ${overlap(crossing, "compete")} Counted ${moment(trial.measured_at)}.`),
    ...warnings(cautions),
  ];
}

// What all views share, and the one way to change the service.

import { element } from "./dom.js";
import { percent } from "./format.js";
import { call, hasKey, path } from "./service.js";

const POLL_MILLISECONDS = 400;
const POLLS_FOR_A_WORKER = 30;
const UNREAD = { plans: null, settings: null, trials: null, markets: null, keys: null };

export const state = {
  overview: null,
  ...UNREAD, // these stay null without the admin key
  locked: false,
  activity: null, // what a button is doing now
  outage: null, // why the last refresh failed
  failure: null, // why the last action failed
};
// Sends "change" for any news, and "connect" when the service answers after it did not.
export const news = new EventTarget();
let refreshes = 0;

export function update(changes) {
  Object.assign(state, changes);
  news.dispatchEvent(new Event("change"));
}

export async function refresh() {
  const turn = ++refreshes;
  const changes = await read().catch((error) =>
    error.status === 401
      ? { locked: true, overview: null, ...UNREAD, outage: hasKey() ? "That key is not valid." : null }
      : { outage: error.message },
  );
  if (turn !== refreshes) return; // a later refresh has overtaken this one
  const connected = changes.overview && (state.outage || !state.overview);
  update({ ...changes, ...(connected && { failure: null }) });
  if (connected) news.dispatchEvent(new Event("connect"));
}

async function read() {
  const [overview, settings] = await Promise.all([
    call("GET", "monitoring/overview"),
    call("GET", "admin/settings").catch((error) => (error.status === 403 ? null : Promise.reject(error))),
  ]);
  const list = async (name) => [name, (await call("GET", `admin/${name}`)).items];
  const lists = settings ? Object.fromEntries(await Promise.all(["plans", "trials", "markets", "keys"].map(list))) : UNREAD;
  return { overview, ...lists, settings, locked: false, outage: null };
}

// A button that cannot act is marked so, but not disabled, since that would take the focus from it.
export const canAct = () => Boolean(state.plans) && state.activity === null;

export async function act(activity, action) {
  if (!canAct()) return;
  update({ activity: `${activity}…`, failure: null });
  try {
    await action();
    await refresh();
    update({ activity: null });
  } catch (error) {
    update({ activity: null, failure: error.unanswered ? `${activity}: no reply came, so check how it ended.` : error.message });
    await refresh();
  }
}

// The name tells the button from the others that have its label.
export function actionButton(label, name, onclick, properties = {}) {
  const button = element("button", { name, ariaDisabled: !canAct(), onclick: () => canAct() && onclick(), ...properties }, label);
  button.dataset.admin = ""; // so that its mark follows the state
  return button;
}

// Resolves to the id of the new plan.
export async function solve(options) {
  let progress = await call("POST", "admin/solves", { body: options });
  for (let polls = 0; progress.status !== "succeeded"; polls++) {
    if (progress.status === "failed") throw new Error(`The solve failed: ${progress.error}`);
    if (polls > POLLS_FOR_A_WORKER && !state.overview?.worker_alive) throw new Error("The solve waits for a worker.");
    update({ activity: `Solving: ${progress.stage ?? progress.status} (${percent(progress.progress)})` });
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    progress = await call("GET", path`admin/solves/${progress.id}`);
  }
  return progress.plan_id;
}

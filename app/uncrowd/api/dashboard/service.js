// Calls to the API. Paths are relative, so that the page also works behind a proxy's prefix.

const KEY = "uncrowd-key";
const POLL_MILLISECONDS = 400;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => (key === null ? sessionStorage.removeItem(KEY) : sessionStorage.setItem(KEY, key));

export async function call(method, path, body) {
  const headers = {
    ...(hasKey() && { "X-API-Key": sessionStorage.getItem(KEY) }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const reply = await fetch(`v1/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The service does not answer.");
  });
  const content = await reply.json().catch(() => null);
  if (reply.ok) return content;
  throw Object.assign(new Error(content?.detail ?? `The service answered ${reply.status}.`), { status: reply.status });
}

// Resolves to the id of the new plan.
export async function solve(options, onProgress) {
  let state = await call("POST", "admin/solves", options);
  while (state.status !== "succeeded") {
    if (state.status === "failed") throw new Error(`The solve failed: ${state.error}`);
    onProgress(state);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    state = await call("GET", `admin/solves/${encodeURIComponent(state.id)}`);
  }
  return state.plan_id;
}

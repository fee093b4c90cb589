// Building blocks. Text always enters the page as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Leaves an unchanged part alone, so that a refresh takes away neither the focus nor a selection.
export function show(id, ...nodes) {
  const current = byId(id).childNodes;
  const same = current.length === nodes.length && nodes.every((node, at) => node.isEqualNode(current[at]));
  if (!same) byId(id).replaceChildren(...nodes);
}

export const text = (className, ...children) => element("span", { className }, ...children);
export const note = (message, className = "muted") => element("p", { className }, message);

// Each column is [heading, row => cell, class name].
export function table(columns, rows) {
  const line = (tag, content) =>
    element("tr", {}, ...columns.map((column) => element(tag, { className: column[2] ?? "" }, content(column))));
  return element(
    "table",
    {},
    element(
      "thead",
      {},
      line("th", ([heading]) => heading),
    ),
    element("tbody", {}, ...rows.map((row) => line("td", ([, cell]) => cell(row)))),
  );
}

const formatter = (options) => new Intl.NumberFormat("en", { signDisplay: "negative", ...options }).format;
export const fixed = (digits) => formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits });
export const count = fixed(0);
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const times = (value) => `${fixed(value < 0.95 ? 2 : 1)(value)}×`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${plural(minutes, "minute")} ago`;
  return `${minutes < 2880 ? plural(Math.floor(minutes / 60), "hour") : plural(Math.floor(minutes / 1440), "day")} ago`;
}

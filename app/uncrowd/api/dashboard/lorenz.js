import { percent, shape } from "./dom.js";

const [WIDTH, HEIGHT] = [560, 390];
const [LEFT, RIGHT, TOP, BOTTOM] = [70, 536, 12, 336];
const TICKS = [0, 0.25, 0.5, 0.75, 1];

const x = (share) => LEFT + share * (RIGHT - LEFT);
const y = (share) => BOTTOM - share * (BOTTOM - TOP);
const points = (shares) => shares.map((share, step) => `${x(step / (shares.length - 1))},${y(share)}`);
const label = (left, top, anchor, content, more = {}) =>
  shape("text", { x: left, y: top, "text-anchor": anchor, ...more }, content);

export function lorenzChart({ plan, greedy }) {
  const half = (shares) => percent(shares[(shares.length - 1) / 2]);
  const summary = `The less shown half of the openings gets ${half(plan)} of the slots, against ${half(greedy)} under greedy.`;
  return shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    shape("title", {}, summary),
    ...TICKS.flatMap((tick) => [
      shape("line", { class: "rule", x1: LEFT, x2: RIGHT, y1: y(tick), y2: y(tick) }),
      label(LEFT - 8, y(tick) + 4, "end", percent(tick)),
      label(x(tick), BOTTOM + 20, "middle", percent(tick)),
    ]),
    label(x(0.5), HEIGHT - 8, "middle", "Openings, the least shown first"),
    label(-y(0.5), 14, "middle", "Slots in lists", { transform: "rotate(-90)" }),
    shape("line", { class: "even", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    shape("polygon", { points: [...points(plan), ...points(greedy).reverse()].join(" ") }),
    shape("polyline", { class: "greedy", points: points(greedy).join(" ") }),
    shape("polyline", { class: "plan", points: points(plan).join(" ") }),
    label(LEFT + 14, TOP + 32, "start", "— Plan", { class: "plan" }),
    label(LEFT + 14, TOP + 56, "start", "— Greedy", { class: "greedy" }),
  );
}

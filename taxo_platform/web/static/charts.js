// Line charts as inline SVG.

import { el, figure, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 170, 46, 14, 10, 34];
const MOST_DOTS = 40;

/** Round values that span the numbers. */
function ticks(numbers, whole) {
  let [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  if (low === high) [low, high] = whole ? [low - 1, high + 1] : [Math.min(0, low), Math.max(1, high)];
  const magnitude = 10 ** Math.floor(Math.log10((high - low) / 4));
  const round = [1, 2, 5, 10].map((times) => times * magnitude).find((size) => size * 5 >= high - low);
  const step = whole ? Math.max(1, round) : round;
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(12)));
}

const scale = (marks, from, to) => (value) => from + ((value - marks[0]) / (marks.at(-1) - marks[0])) * (to - from);

/** `series` maps each line's name to its [x, y] points. */
export function chart(title, xTitle, series) {
  const points = Object.values(series).flat();
  const values = points.map(([, y]) => y);
  const [xs, ys] = [
    ticks(
      points.map(([x]) => x),
      true,
    ),
    ticks(
      values,
      values.every((y) => Number.isInteger(y) && y > 1),
    ),
  ];
  const [x, y] = [scale(xs, LEFT, WIDTH - RIGHT), scale(ys, HEIGHT - BOTTOM, TOP)];
  const dot = (name, [at, value]) =>
    svg("circle", { cx: x(at), cy: y(value), r: 3 }, svg("title", {}, `${name}: ${figure(value)} at ${xTitle} ${at}`));
  const line = ([name, own], at) =>
    svg(
      "g",
      { class: `series-${at}` },
      svg("polyline", { points: own.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      own.length <= MOST_DOTS && own.map((point) => dot(name, point)),
    );
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title} by ${xTitle}` },
    ys.map((mark) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(mark), y2: y(mark) }),
      svg("text", { x: LEFT - 6, y: y(mark) + 3, "text-anchor": "end" }, figure(mark)),
    ]),
    xs.map((mark) => svg("text", { x: x(mark), y: HEIGHT - BOTTOM + 14, "text-anchor": "middle" }, figure(mark))),
    svg("text", { x: (WIDTH + LEFT - RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, xTitle),
    Object.entries(series).map(line),
  );
  const names = Object.keys(series);
  const legend = names.length > 1 && names.map((name, at) => el(`small.series-${at}`, `● ${name}`));
  return el("figure", el("figcaption.row", el("b", title), legend), drawing);
}

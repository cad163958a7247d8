// Building elements. Text only ever goes in as text nodes, so no label can become markup.

function dressed(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** `el("p.note.small", {title: "x"}, "text", child)`; the attributes may be left out. */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const node = dressed(document.createElement(tag), attributes, rest);
  node.classList.add(...classes.filter(Boolean));
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  return dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Lists are flattened, and what is empty or false is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export function button(selector, text, key, onclick) {
  const hint = key && el("kbd", { "aria-hidden": "true" }, key);
  return el(`button.${selector}`, { type: "button", onclick, "aria-keyshortcuts": key }, text, hint);
}

/** `options` are pairs of a value and its text. */
export function select(label, options, value, onchange) {
  const choices = options.map(([own, text]) =>
    el("option", { value: own, selected: `${own}` === `${value ?? ""}` }, text),
  );
  return el(
    "select",
    { "aria-label": label, title: label, onchange: (event) => onchange(event.target.value) },
    choices,
  );
}

export const field = (label, input, hint) => el("label.field", el("span", label), input, hint && el("small", hint));

export const badge = (text, tone = "") => el(`span.badge.${tone}`, text);

export function table(headings, rows) {
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((heading) => el("th", heading)),
    ),
  );
  return el(
    "table",
    head,
    el(
      "tbody",
      rows.map((cells) =>
        el(
          "tr",
          cells.map((cell) => el("td", cell)),
        ),
      ),
    ),
  );
}

export function dialog(title, ...content) {
  const node = el("dialog", { "aria-label": title, onclose: () => node.remove() });
  const close = button("quiet", "Close", "Esc", () => node.close());
  document.body.append(fill(node, el("header", el("h2", title), close), content));
  node.showModal();
  node.querySelector("input, textarea")?.focus();
  return node;
}

let fading;

/** An error stays until the next message, a click, or `dismissError`. */
export function say(text, { error = false, action } = {}) {
  const box = document.getElementById("message");
  box.className = error ? "error" : "";
  box.onclick = () => fill(box);
  fill(box, text && el("span", text), action);
  clearTimeout(fading);
  if (!error) fading = setTimeout(() => fill(box), 6000);
}

export function dismissError() {
  if (document.getElementById("message").className === "error") say("");
}

/** Unlike `scrollIntoView`, this leaves Airflow's page around the frame where it is. */
export function scrollTo(item, list, margin = 0) {
  const [own, visible] = [item, list].map((node) => node.getBoundingClientRect());
  list.scrollTop += Math.max(0, own.bottom + margin - visible.bottom) + Math.min(0, own.top - margin - visible.top);
}

/** Only the newest call's result is used, however the answers arrive. */
export function newestOnly() {
  let calls = 0;
  return async (promise, use) => {
    const own = ++calls;
    const result = await promise;
    if (own === calls) return use(result);
  };
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

export const percent = (rate) => `${Math.round(100 * rate)}%`;
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (value) => (Number.isInteger(value) ? count(value) : `${Number(value.toPrecision(3))}`);
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

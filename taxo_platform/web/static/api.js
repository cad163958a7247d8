// Talking to the plugin's routes and to Airflow's. Addresses are relative, so Airflow may lie under any path.

import { el } from "./dom.js";

export function query(parameters) {
  return new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("Airflow does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const detail = typeof body.detail === "string" ? body.detail : `The server answered ${response.status}. See its log.`;
  throw Object.assign(new Error(detail), { duplicate: body.duplicate });
}

const asJson = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

export const get = async (route, parameters = {}) => (await request(`api/${route}?${query(parameters)}`)).json();

export const post = async (route, body) => (await request(`api/${route}`, asJson(body))).json();

export async function upload(route, file) {
  return (await request(`api/${route}?${query({ name: file.name })}`, { method: "POST", body: file })).json();
}

/** Gives the server's notes on the file. It is fetched first, so that a refusal shows as a message. */
export async function download(route, parameters) {
  const response = await request(`api/${route}?${query(parameters)}`);
  const { name, notes } = JSON.parse(response.headers.get("X-Taxo-File"));
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return { name, notes };
}

export async function airflow(route, body) {
  return (await request(`../api/v2/${route}`, body && asJson(body))).json();
}

export function dagRunLink(dagId, runId) {
  const href = new URL(`../dags/${encodeURIComponent(dagId)}/runs/${encodeURIComponent(runId)}`, location.href).href;
  // In Airflow's frame a link would open Airflow within Airflow, so its own router is asked to go there.
  function onclick(event) {
    if (window.parent === window) return;
    event.preventDefault();
    window.parent.history.pushState(null, "", href);
    window.parent.dispatchEvent(new PopStateEvent("popstate"));
  }
  return el("a", { href, onclick }, "Open the DAG run");
}

// Requests to the server: tasks, jobs with progress, uploads and downloads.

import { createElement, formatMessage, getElement } from "./page.js";

const PROGRESS_DELAY_MILLISECONDS = 500;
const JOB_STORAGE_KEY = `job:${location.pathname}`;
const activities = [];

async function sendRequest(path, { parameters = {}, ...options } = {}) {
  const search = new URLSearchParams({ ...parameters, lang: document.documentElement.lang });
  const response = await fetch(`/api/${path}?${search}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(formatMessage("disconnected"));
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  const { error, keyPath } = isJson ? await response.json() : { error: await response.text() };
  throw Object.assign(new Error(`${formatMessage("error_heading")}\n${error}`.trim()), { keyPath });
}

export async function callTask(name, values, signal) {
  const response = await sendRequest(name, { method: "POST", body: JSON.stringify(values), signal });
  return response.headers.get("content-type") === "application/json" ? response.json() : response.blob();
}

function renderProgress() {
  const visibleActivities = activities.filter(({ isVisible }) => isVisible);
  const activity = visibleActivities.findLast(({ label }) => label !== "working") ?? visibleActivities.at(-1);
  const [completedCount, total] = activity?.progress ?? [0, 0];
  const bar = document.querySelector("#progress progress");
  getElement("progress").hidden = !activity;
  getElement("progress-label").textContent = activity ? formatMessage(activity.label) : "";
  getElement("cancel").onclick = activity?.cancel;
  if (total) Object.assign(bar, { max: total, value: completedCount });
  else bar.removeAttribute("value");
}

/** Run `work`, which receives a function that sets its progress. The panel appears after `delay` milliseconds. */
export async function showProgress(label, cancel, work, delay = PROGRESS_DELAY_MILLISECONDS) {
  const activity = { label, cancel };
  const updateActivity = (properties) => renderProgress(Object.assign(activity, properties));
  const timer = setTimeout(updateActivity, delay, { isVisible: true });
  activities.push(activity);
  try {
    return await work((progress) => updateActivity({ progress }));
  } finally {
    clearTimeout(timer);
    activities.splice(activities.indexOf(activity), 1);
    renderProgress();
  }
}

/** Call a task that the user can cancel. */
export function runTask(name, values, controller = new AbortController()) {
  const cancel = () => controller.abort(new Error(formatMessage("cancelled")));
  return showProgress("working", cancel, () => callTask(name, values, controller.signal));
}

/** Create a function like `runTask` whose every call aborts the previous call. */
export function createLatestTaskRunner() {
  let controller;
  return (name, values) => {
    controller?.abort();
    controller = new AbortController();
    return runTask(name, values, controller);
  };
}

async function waitForJob({ id, name }) {
  const cancel = () => sendRequest(`jobs/${id}`, { method: "DELETE" });
  const pollJob = async (setProgress) => {
    while (true) {
      const job = await (await sendRequest(`jobs/${id}`)).json();
      if (job.status === "finished") return job.result;
      if (job.status === "cancelled") throw new Error(formatMessage("cancelled"));
      setProgress(job.progress);
    }
  };
  let isUnloading = false;
  addEventListener("beforeunload", () => (isUnloading = true)); // a navigation fails the pending request
  try {
    return await showProgress(name, cancel, pollJob, 0);
  } finally {
    if (!isUnloading) sessionStorage.removeItem(JOB_STORAGE_KEY);
  }
}

export async function runJob(name, values) {
  const { id } = await callTask(`jobs/${name}`, values);
  sessionStorage[JOB_STORAGE_KEY] = JSON.stringify({ id, name, search: location.search });
  return waitForJob({ id, name });
}

/** Return the result of the job that this page started before it was reloaded, or undefined if there is none. */
export async function resumeJob() {
  const job = JSON.parse(sessionStorage[JOB_STORAGE_KEY] ?? "null");
  return job?.search === location.search ? waitForJob(job) : undefined;
}

/** Upload `files`, and return their paths in the served directory. */
export function uploadFiles(files) {
  const controller = new AbortController();
  const cancel = () => controller.abort(new Error(formatMessage("cancelled")));
  return showProgress("uploading", cancel, async (setProgress) => {
    const paths = [];
    for (const file of files) {
      const options = { method: "POST", body: file, parameters: { name: file.name }, signal: controller.signal };
      paths.push((await (await sendRequest("upload", options)).json()).path);
      setProgress([paths.length, files.length]);
    }
    return paths;
  });
}

export async function downloadResult(name, values, fileName) {
  const href = URL.createObjectURL(await runTask(name, values));
  createElement("a", { href, download: fileName }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

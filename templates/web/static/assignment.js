import { createLatestTaskRunner, downloadResult, resumeJob, runJob, uploadFiles } from "./api.js";
import { Editor } from "./editor.js";
import { createTabs, formatMessage, getElement, handleFiles, handleSubmit, query, reportErrors } from "./page.js";

const ROSTER_OPTIONS = ["file", "id_column", "name_column", "sheet", "encoding"];
const form = getElement("panel-generate");
const [runPreviewTask, runRosterTask] = [createLatestTaskRunner(), createLatestTaskRunner()];

const editor = new Editor({ isAssignment: true, onChange: renderPreview, onRestore: restoreOptions });
const selectTab = createTabs((tab) => {
  editor.state.tab = tab;
  editor.saveState();
});

async function renderPreview() {
  try {
    const { keys, seed = 0 } = editor.state;
    getElement("output").innerHTML = await runPreviewTask("preview", { keys, seed });
    for (const control of getElement("output").querySelectorAll("input, textarea")) control.disabled = true;
    editor.showError(null);
  } catch (error) {
    editor.showError(error);
  }
}

function getRosterOptions() {
  return Object.fromEntries(ROSTER_OPTIONS.map((name) => [name, form.elements[name].value]));
}

const renderRoster = reportErrors("roster-error", async () => {
  const roster = getRosterOptions();
  getElement("roster").innerHTML = "";
  if (roster.file) getElement("roster").innerHTML = await runRosterTask("roster", { roster });
});

function storeOptions() {
  editor.state.options = [...new FormData(form)];
  editor.saveState();
}

function restoreOptions() {
  const { options, tab } = editor.state;
  for (const control of options ? form.querySelectorAll("[name]") : []) {
    const values = options.filter(([name]) => name === control.name).map(([, value]) => value);
    if (["checkbox", "radio"].includes(control.type)) control.checked = values.includes(control.value);
    else control.value = values[0] ?? "";
  }
  if (!options && query.has("directory")) form.elements.directory.value = query.get("directory");
  selectTab(tab ?? (query.has("directory") ? "generate" : "preview"));
  storeOptions();
  renderRoster();
}

async function openClass(job) {
  getElement("generate").disabled = true;
  const result = await job.finally(() => (getElement("generate").disabled = false));
  if (!result) return;
  sessionStorage.notices = JSON.stringify(result.notices);
  location.assign(`/class?${new URLSearchParams({ directory: result.directory })}`);
}

function generateClass() {
  const data = new FormData(form);
  const hasRoster = data.get("audience") === "roster";
  if (hasRoster && !data.get("file")) throw new Error(formatMessage("no_roster"));
  const values = {
    keys: editor.state.keys,
    ...(hasRoster ? { roster: getRosterOptions() } : { copies: data.get("copies") }),
    ...Object.fromEntries(["directory", "paper", "digits"].map((name) => [name, data.get(name)])),
    ...Object.fromEntries(["make", "lang", "format", "avoid"].map((name) => [name, data.getAll(name)])),
    reword: data.has("reword"),
  };
  return openClass(runJob("homework", values));
}

async function addRoster(files) {
  [form.elements.file.value] = await uploadFiles(files.slice(0, 1));
  form.elements.audience.value = "roster";
  storeOptions();
  renderRoster();
}

function exportAssignment() {
  return downloadResult("export-assignment", { keys: editor.state.keys }, `${editor.state.name}.toml`);
}

getElement("another").addEventListener("click", () => {
  editor.state.seed = (editor.state.seed ?? 0) + 1;
  editor.saveState();
  renderPreview();
});
getElement("continue").addEventListener("click", () => {
  selectTab("generate");
  getElement("tab-generate").focus();
});
getElement("export").addEventListener("click", reportErrors("error", exportAssignment));
form.addEventListener("input", storeOptions);
form.addEventListener("change", (event) => ROSTER_OPTIONS.includes(event.target.name) && renderRoster());
handleFiles(getElement("upload"), getElement("drop-zone"), reportErrors("roster-error", addRoster));
handleSubmit(form, reportErrors("generate-error", generateClass));
await editor.restoreState();
reportErrors("generate-error", openClass)(resumeJob());

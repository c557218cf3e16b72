import { callTask, createLatestTaskRunner, downloadResult, resumeJob, runJob, runTask, uploadFiles } from "./api.js";
import { createAnswerEntry } from "./answer_entry.js";
import { createElement, createTabs, getElement, handleFiles, handleSubmit } from "./page.js";
import { query, readState, reportErrors, showError, writeState } from "./page.js";

const directory = query.get("directory") ?? "";
const markingForm = getElement("drop-zone");
const runClassTask = createLatestTaskRunner();
let pendingWrites = Promise.resolve();

const selectTab = createTabs((tab) => writeState({ tab }));

function showNotices(lines) {
  getElement("notices").replaceChildren(...lines.map((line) => createElement("li", { dir: "auto" }, line)));
}

/** Render the class again. Cells that are focused, unsaved or invalid keep their elements. */
async function renderClass() {
  const parts = await runClassTask("class", { directory });
  const focusedElement = document.activeElement;
  const keptInputs = [...document.querySelectorAll(".mark:is(:focus, [data-pending], [aria-invalid])")];
  const keptCells = keptInputs.map((input) => [input.id, input.parentElement]);
  for (const input of keptInputs) input.dataset.moving = true; // Chromium fires `focusout` on removal
  for (const element of document.querySelectorAll("[data-part]")) element.innerHTML = parts[element.dataset.part];
  for (const [id, cell] of keptCells) getElement(id)?.parentElement.replaceWith(cell);
  for (const input of keptInputs) delete input.dataset.moving;
  getElement(focusedElement.id)?.focus({ preventScroll: true });
}

async function saveMark(input) {
  const { student, column } = input.dataset;
  const text = input.value;
  input.parentElement.querySelector(".error")?.remove();
  try {
    await callTask("set-mark", { directory, student_id: student, column, text });
    input.setAttribute("value", text);
    input.removeAttribute("aria-invalid");
  } catch (error) {
    input.ariaInvalid = true;
    input.after(createElement("p", { className: "error", role: "alert" }));
    showError(input.nextElementSibling, error);
  } finally {
    delete input.dataset.pending;
  }
}

function queueMark(input) {
  if (input.dataset.moving || (input.value === input.defaultValue && !input.ariaInvalid)) return;
  input.dataset.pending = true;
  pendingWrites = pendingWrites.then(() => saveMark(input));
  pendingWrites.then(reportErrors("error", renderClass));
}

async function showMarkingResult(job) {
  const result = await job;
  if (result) showNotices(result.notices);
  await renderClass();
}

function markSubmissions(values = {}) {
  const data = new FormData(markingForm);
  showNotices([]);
  const options = { ...Object.fromEntries(data), replace: data.has("replace") };
  return showMarkingResult(runJob("mark", { directory, ...options, ...values }));
}

async function handleClick({ target }) {
  const { student, archive } = target.closest("button")?.dataset ?? {};
  if (archive) await downloadResult("archive", { directory, name: archive }, `${directory}-${archive}.zip`);
  if (student && !getElement("student").open) {
    getElement("student-work").innerHTML = await runTask("student", { directory, student_id: student });
    getElement("student").showModal();
  }
}

const marksPanel = getElement("panel-marks");
marksPanel.addEventListener("focusout", ({ target }) => target.matches(".mark") && queueMark(target));
marksPanel.addEventListener("keydown", (event) => {
  const offset = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!offset || !event.target.matches(".mark")) return;
  event.preventDefault();
  const inputs = [...marksPanel.querySelectorAll(`.mark[data-column="${event.target.dataset.column}"]`)];
  const nextInput = inputs[inputs.indexOf(event.target) + offset];
  if (!nextInput) return queueMark(event.target);
  nextInput.focus();
  nextInput.select();
});
addEventListener("click", (event) => handleClick(event).catch((error) => showError(getElement("error"), error)));

const addSubmissions = async (files) => markSubmissions({ files: await uploadFiles(files) });
const fillGradeSheet = async (files) => markSubmissions({ grades: (await uploadFiles(files))[0] });
handleFiles(getElement("upload"), marksPanel, reportErrors("error", addSubmissions));
handleFiles(getElement("grades"), null, reportErrors("error", fillGradeSheet));
handleSubmit(markingForm, reportErrors("error", () => markSubmissions()));
createAnswerEntry(directory, reportErrors("error", renderClass));

selectTab(readState().tab);
showNotices(JSON.parse(sessionStorage.notices ?? "[]"));
sessionStorage.removeItem("notices");
reportErrors("error", showMarkingResult)(resumeJob());

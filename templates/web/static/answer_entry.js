// Keyboard entry of the values on a paper sheet. A draft is kept until it is marked.

import { callTask, runTask } from "./api.js";
import { getElement, handleSubmit, reportErrors } from "./page.js";

/** `onMarked` is called after each sheet is marked. */
export function createAnswerEntry(directory, onMarked) {
  const [form, codeInput] = [getElement("answers"), getElement("code")];
  const draftKey = `answers:${directory}`;
  let sheet;

  const listInputs = () => [...form.querySelectorAll("input:enabled:not([type=checkbox])")];
  const collectValues = () => Object.fromEntries(listInputs().map(({ name, value }) => [name, value]));
  const readDrafts = () => JSON.parse(sessionStorage[draftKey] ?? "{}");
  const writeDraft = (values) => (sessionStorage[draftKey] = JSON.stringify({ ...readDrafts(), [sheet.code]: values }));

  async function openSheet() {
    sheet = await runTask("sheet", { directory, code: codeInput.value });
    Object.assign(form, { innerHTML: sheet.html, hidden: false });
    const values = readDrafts()[sheet.code] ?? sheet.answers;
    for (const control of form.querySelectorAll(".document :is(input, textarea)")) {
      Object.assign(control, { disabled: !sheet.fields.includes(control.name), autocomplete: "off" });
    }
    for (const input of listInputs()) input.value = values[input.name] ?? "";
    listInputs()[0]?.select();
    listInputs()[0]?.focus();
  }

  async function submitAnswers() {
    const { student_id = "", student_name = "", ...answers } = collectValues();
    const replace = form.elements.replace?.checked ?? false;
    const values = { directory, code: sheet.code, answers, student_id, student_name, replace };
    getElement("answer-result").innerHTML = await callTask("answers", values);
    writeDraft(undefined);
    form.hidden = true;
    codeInput.value = "";
    codeInput.focus();
    onMarked();
  }

  function findVerticalNeighbour(input, offset) {
    const { x, y } = input.getBoundingClientRect();
    const candidates = offset > 0 ? listInputs() : listInputs().reverse();
    return candidates.find((other) => {
      const rectangle = other.getBoundingClientRect();
      return Math.abs(rectangle.x - x) < 4 && (rectangle.y - y) * offset > 4;
    });
  }

  form.addEventListener("keydown", (event) => {
    const inputs = listInputs();
    const verticalOffset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!inputs.includes(event.target) || !(verticalOffset || event.key === "Enter")) return;
    event.preventDefault();
    const nextInput = verticalOffset
      ? findVerticalNeighbour(event.target, verticalOffset)
      : inputs[inputs.indexOf(event.target) + (event.shiftKey ? -1 : 1)];
    const isFinished = !nextInput || event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && !event.shiftKey && isFinished) return form.requestSubmit();
    nextInput?.focus();
    nextInput?.select();
  });
  form.addEventListener("input", () => writeDraft(collectValues()));
  handleSubmit(getElement("code-form"), reportErrors("code-error", openSheet));
  handleSubmit(form, reportErrors("answers-error", submitAnswers));
}

// The form of a problem or an assignment. The server applies each edit to the keys and renders the form.

import { runTask, uploadFiles } from "./api.js";
import { DataGrid } from "./grid.js";
import { createElement, formatState, getElement, handleSubmit } from "./page.js";
import { query, readState, showError, writeState } from "./page.js";

const TYPING_DELAY_MILLISECONDS = 15;
const SAVE_DELAY_MILLISECONDS = 150; // browsers limit the rate of history updates

function describeEdit({ dataset }) {
  return { action: dataset.action, path: JSON.parse(dataset.path), kind: dataset.kind };
}

export class Editor {
  state = {};
  #pendingEdits = [];
  #isBusy = false;
  #lastEditedId = null;
  #timer;
  #saveTimer = null;

  /** `onChange` is called when the keys have changed, and `onRestore` when the state was read from the address. */
  constructor({ isAssignment = false, onChange, onRestore }) {
    Object.assign(this, { isAssignment, onChange, onRestore });
    this.forms = [...document.querySelectorAll("[data-form]")];
    for (const form of this.forms) {
      handleSubmit(form, () => {});
      form.addEventListener("input", (event) => this.#handleInput(event.target));
      form.addEventListener("click", (event) => this.#handleClick(event.target.closest("button[data-path]")));
    }
    addEventListener("popstate", () => this.restoreState());
  }

  /** Read the state from the address, or else open the source that its query names. */
  async restoreState() {
    [this.state, this.#pendingEdits, this.#lastEditedId] = [readState(), [], null];
    try {
      if (!this.state.keys) {
        const source = Object.fromEntries([...query].filter(([name]) => ["example", "gate", "file"].includes(name)));
        this.state = await runTask("open", source);
      }
      const isExam = "question" in this.state.keys;
      if (isExam && !this.isAssignment) return location.replace(`/assignment${formatState(this.state)}`);
      this.onRestore();
      this.addEdit(null, true);
    } catch (error) {
      this.showError(error);
    }
  }

  /** Save the state once it has stopped changing. */
  scheduleSave() {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = setTimeout(() => this.saveState(), SAVE_DELAY_MILLISECONDS);
  }

  saveState(addsEntry = false) {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = null;
    writeState(this.state, { addsEntry, search: "" });
  }

  #handleInput(control) {
    const element = control.closest("[data-path]");
    if (!element || element.dataset.grid) return;
    const edit = describeEdit(element);
    if (control.type === "file") {
      const addEdit = ([text]) => this.addEdit({ ...edit, text }, true);
      if (control.files.length) uploadFiles([...control.files]).then(addEdit, (error) => this.showError(error));
    } else if (control.type === "checkbox") {
      const values = [...element.querySelectorAll(":checked")].map((checkbox) => checkbox.value);
      this.addEdit({ ...edit, text: values.length ? JSON.stringify(values) : "" });
    } else {
      this.addEdit({ ...edit, text: control.value }, control.matches("select"));
    }
  }

  #handleClick(button) {
    if (!button || button.ariaPressed === "true") return;
    const text = button.parentElement.querySelector(":scope > [data-examples]")?.value ?? button.value;
    this.addEdit({ ...describeEdit(button), text }, true);
  }

  /** Queue `edit`. With `rendersForm` it can add or remove fields, so the form is replaced. */
  addEdit(edit, rendersForm = false) {
    if (this.#saveTimer) this.saveState(); // into the current history entry, before the edit adds one
    this.#pendingEdits.push({ edit, rendersForm });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#sendEdits(), rendersForm ? 0 : TYPING_DELAY_MILLISECONDS);
  }

  async #sendEdits() {
    if (this.#isBusy || !this.#pendingEdits.length) return;
    const [state, entries] = [this.state, this.#pendingEdits.splice(0)];
    const edits = entries.map(({ edit }) => edit).filter(Boolean);
    this.#isBusy = true;
    try {
      const rendersForm = entries.some((entry) => entry.rendersForm);
      const options = { is_assignment: this.isAssignment, renders_form: rendersForm };
      const { keys, forms } = await runTask("edit", { keys: state.keys, edits, ...options });
      if (state !== this.state) return;
      // Consecutive typing in one field is one entry of the history.
      const editedId = rendersForm ? null : String(edits.at(-1).path);
      state.keys = keys;
      if (rendersForm) this.#renderForms(forms, edits.at(-1));
      this.onChange(); // before the history update, which would delay its request
      this.saveState(edits.length > 0 && (rendersForm || editedId !== this.#lastEditedId));
      this.#lastEditedId = editedId;
    } catch (error) {
      this.showError(error);
    } finally {
      this.#isBusy = false;
      this.#sendEdits();
    }
  }

  #renderForms(htmlByName, lastEdit) {
    const focusedId = document.activeElement.id;
    for (const form of this.forms) {
      const openStates = new Map([...form.querySelectorAll("details")].map(({ id, open }) => [id, open]));
      form.innerHTML = htmlByName[form.dataset.form].trim();
      for (const details of form.querySelectorAll("details")) {
        const isAppended = lastEdit?.action === "append" && details.matches(".form-group");
        details.open = openStates.get(details.id) ?? (details.open || isAppended);
      }
      for (const element of form.querySelectorAll("[data-grid]")) {
        const path = JSON.parse(element.dataset.path);
        const onEdit = (edit) => this.addEdit({ action: "grid", path, ...edit }, edit.action === "file");
        const onError = (error) => this.showError(Object.assign(error, { keyPath: [...path, "inputs"] }));
        new DataGrid(element, onEdit, onError);
      }
    }
    getElement(focusedId)?.focus({ preventScroll: true });
  }

  /** Show the value that each omitted key resolves to. `defaults` has texts by dotted key path. */
  showDefaults(defaults) {
    for (const control of document.querySelectorAll("[data-form] [data-kind]:is(input, textarea, select)")) {
      const text = defaults[JSON.parse(control.dataset.path).join(".")];
      const blankOption = control.querySelector("[data-label]");
      if (blankOption) {
        const option = [...control.options].find(({ value }) => value === text && !control.value);
        blankOption.text = option?.text ?? blankOption.dataset.label;
      } else if (control.dataset.action === "set") {
        control.placeholder = text ?? control.dataset.default;
      }
    }
  }

  #findField(keyPath) {
    for (let length = keyPath.length; length > 0; length--) {
      const key = keyPath.slice(0, length).join(".");
      const findByKey = (name) => document.querySelector(`[data-form] [data-key="${CSS.escape(name)}"]`);
      const element = findByKey(key) ?? findByKey(key.replace(/\.(targets|names)$/, ".inputs"));
      if (element) return element;
    }
  }

  /** Show `error` beside its field, or above the result if it has none. Null clears the error. */
  showError(error) {
    if (error?.name === "AbortError") return;
    getElement("field-error")?.remove();
    for (const control of document.querySelectorAll("[data-form] [aria-invalid]")) {
      control.removeAttribute("aria-invalid");
      control.removeAttribute("aria-describedby");
    }
    const field = this.#findField(error?.keyPath ?? []);
    if (field) {
      const message = createElement("p", { id: "field-error", className: "error wide", role: "alert" });
      showError(message, error);
      if (field.matches("details")) field.querySelector("summary").after(message);
      else field.after(message);
      for (const control of field.matches(".field") ? field.querySelectorAll("input, textarea, select") : []) {
        control.ariaInvalid = true;
        control.setAttribute("aria-describedby", message.id);
      }
      for (let parent = message; (parent = parent.parentElement.closest("details")); ) parent.open = true;
      if (field.matches(".field:focus-within")) message.scrollIntoView({ block: "nearest" });
    }
    // The field can be out of view, so the result says why it is outdated.
    showError(getElement("error"), error);
    getElement("error").classList.toggle("repeated", Boolean(field));
    getElement("output").classList.toggle("outdated", Boolean(error));
  }
}

// Step forward and back through a run. Rendered steps are cached, and the neighbours are requested ahead.

import { callTask, runTask } from "./api.js";
import { formatMessage, getArrowOffset, getElement } from "./page.js";

const MAX_CACHED_COUNT = 500;

export class Player {
  #problem;
  #steps = new Map();
  #controller = new AbortController();
  #targetIndex = 0;
  #count = 0;
  #isLoading = false;
  #timer = null;

  /** `onStep` receives the index of each step that is shown, and `onError` the error of a request. */
  constructor(onStep, onError) {
    Object.assign(this, { onStep, onError });
    const actions = {
      first: () => this.moveTo(0),
      previous: () => this.moveTo(this.#targetIndex - 1),
      next: () => this.moveTo(this.#targetIndex + 1),
      last: () => this.moveTo(this.#count - 1),
      play: () => this.#togglePlayback(),
    };
    for (const [id, action] of Object.entries(actions)) getElement(id).addEventListener("click", action);
    getElement("position").addEventListener("input", (event) => this.moveTo(event.target.valueAsNumber));
    getElement("epoch").addEventListener("change", (event) => this.#moveToEpoch(event.target.valueAsNumber));
    addEventListener("keydown", (event) => {
      const isTyping = event.target.matches("input:not([type=range]), textarea, select");
      if (isTyping || event.altKey || event.ctrlKey || event.metaKey || !getElement("player").checkVisibility()) return;
      const isButton = event.target.matches("button, summary, a");
      const arrowAction = { 1: "next", [-1]: "previous" }[getArrowOffset(event)];
      const name = arrowAction ?? { Home: "first", End: "last", " ": isButton ? null : "play" }[event.key];
      if (!name) return;
      event.preventDefault();
      actions[name]();
    });
  }

  /** Abandon the requests for the current problem. */
  cancelRequests() {
    this.#pausePlayback();
    this.#controller.abort();
    this.#controller = new AbortController();
    [this.#steps, this.#count] = [new Map(), 0];
  }

  /** Show `step` of `problem`, which has the arguments of the task `step`. A run without steps has null. */
  loadProblem(problem, step) {
    this.#problem = problem;
    if (!step) return;
    this.#steps.set(step.index, Promise.resolve(step));
    this.#targetIndex = step.index;
    this.#showStep(step);
  }

  #fetchStep(index, isPrefetch = false) {
    const steps = this.#steps;
    if (!steps.has(index)) {
      if (steps.size >= MAX_CACHED_COUNT) steps.delete(steps.keys().next().value);
      const values = { ...this.#problem, index };
      if (this.#controller.signal.aborted) this.#controller = new AbortController();
      const request = isPrefetch
        ? callTask("step", values, this.#controller.signal)
        : runTask("step", values, this.#controller);
      request.catch(() => steps.delete(index));
      steps.set(index, request);
    }
    return steps.get(index);
  }

  #showStep(step) {
    this.#count = step.count;
    getElement("lines").innerHTML = step.lines;
    getElement("figures").innerHTML = step.figures;
    getElement("counter").value = formatMessage("counter", { index: step.index + 1, count: step.count });
    Object.assign(getElement("position"), { max: step.count - 1, value: this.#targetIndex });
    getElement("epoch-field").hidden = step.epoch === null;
    getElement("epoch").value = step.epoch;
    this.onStep(step.index);
    if (step.index !== this.#targetIndex) return;
    for (const index of [step.index + 1, step.index - 1]) {
      if (index >= 0 && index < step.count) this.#fetchStep(index, true);
    }
  }

  /** Show the step `index`. While one step loads, only the latest of further requests is kept. */
  async moveTo(index) {
    if (!this.#count) return;
    this.#targetIndex = Math.max(0, Math.min(index, this.#count - 1));
    if (this.#isLoading) return;
    this.#isLoading = true;
    try {
      for (let step; step?.index !== this.#targetIndex; this.#showStep(step)) {
        step = await this.#fetchStep(this.#targetIndex);
        this.#targetIndex = Math.min(this.#targetIndex, step.count - 1);
      }
    } catch (error) {
      this.#pausePlayback();
      this.onError(error);
    } finally {
      this.#isLoading = false;
    }
  }

  async #moveToEpoch(epoch) {
    if (!Number.isInteger(epoch)) return;
    try {
      const step = await runTask("step", { ...this.#problem, epoch }, this.#controller);
      this.loadProblem(this.#problem, step);
    } catch (error) {
      this.#controller = new AbortController();
      this.onError(error);
    }
  }

  #pausePlayback() {
    clearTimeout(this.#timer);
    getElement("play").ariaPressed = false;
  }

  #togglePlayback() {
    if (getElement("play").ariaPressed === "true") return this.#pausePlayback();
    const advanceStep = async (index) => {
      await this.moveTo(index);
      const isAtEnd = this.#targetIndex >= this.#count - 1;
      if (isAtEnd || getElement("play").ariaPressed !== "true") return this.#pausePlayback();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => advanceStep(this.#targetIndex + 1), getElement("speed").value);
    };
    getElement("play").ariaPressed = true;
    advanceStep(this.#targetIndex >= this.#count - 1 ? 0 : this.#targetIndex + 1);
  }
}

import { createLatestTaskRunner, downloadResult } from "./api.js";
import { Editor } from "./editor.js";
import { createTabs, formatState, getElement, handleSubmit, reportErrors, showError } from "./page.js";
import { Player } from "./player.js";

const [runSolver, runSectionTask] = [createLatestTaskRunner(), createLatestTaskRunner()];
let solvedProblem = null;

const editor = new Editor({ onChange: solveProblem, onRestore: () => selectTab(editor.state.tab) });
const player = new Player(storeStepIndex, (error) => showError(getElement("error"), error));
const selectTab = createTabs((tab) => {
  editor.state.tab = tab;
  editor.saveState();
  renderSections();
});

function storeStepIndex(index) {
  editor.state.index = index;
  editor.scheduleSave();
}

async function renderSections() {
  const element = getElement(`panel-${editor.state.tab}`).querySelector("[data-sections]");
  if (!element || !solvedProblem) return;
  try {
    const sections = element.dataset.sections.split(" ");
    element.innerHTML = await runSectionTask("section", { ...solvedProblem, sections });
  } catch (error) {
    showError(getElement("error"), error);
  }
}

function showSolution({ title, outcome, assumptions, notice, defaults, step }) {
  getElement("title").textContent = title;
  document.title = `${title} · derive`;
  getElement("outcome").innerHTML = outcome;
  getElement("assumptions").innerHTML = assumptions;
  getElement("notice").textContent = notice;
  getElement("tab-steps").hidden = !step;
  editor.showDefaults(defaults);
  player.loadProblem(solvedProblem, step);
  selectTab(editor.state.tab);
}

async function solveProblem() {
  const { keys, name, index = 0 } = editor.state;
  const isEmpty = !keys.data && document.querySelector('.data-grid[data-key="data.inputs"]') !== null;
  getElement("empty").hidden = !isEmpty;
  getElement("tab-test").hidden = !document.querySelector("[data-form=test]").innerHTML;
  getElement("output").hidden ||= isEmpty;
  player.cancelRequests();
  solvedProblem = null;
  if (isEmpty) return editor.showError(null);
  try {
    const solution = await runSolver("solve", { keys, name, index });
    solvedProblem = { keys, name };
    getElement("output").hidden = false;
    editor.showError(null);
    showSolution(solution);
  } catch (error) {
    if (error.keyPath?.[0] === "test") {
      getElement("output").hidden = false;
      selectTab("test");
    }
    editor.showError(error);
  }
}

async function downloadSolution({ target, submitter }) {
  const options = Object.fromEntries(new FormData(target, submitter));
  const { keys, name } = editor.state;
  const language = ["toml", "json"].includes(options.format) ? "" : `.${options.language}`;
  target.hidePopover();
  await downloadResult("export", { keys, name, ...options }, `${name}${language}.${options.format}`);
}

handleSubmit(getElement("downloads"), reportErrors("error", downloadSolution));
getElement("assign").addEventListener("click", () => {
  const { keys, name } = editor.state;
  location.assign(`/assignment${formatState({ keys: { vary: {}, ...keys }, name })}`);
});
editor.restoreState();

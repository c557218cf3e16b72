import { resumeJob, runJob, uploadFiles } from "./api.js";
import { getElement, handleFiles, handleSubmit, reportErrors } from "./page.js";

async function openFile(files) {
  const [file] = await uploadFiles(files.slice(0, 1));
  location.assign(`/assignment?${new URLSearchParams({ file })}`);
}

async function showGradebook(job) {
  getElement("gradebook-result").innerHTML = (await job) ?? "";
}

function writeGradebook({ target }) {
  const rows = [...target.querySelectorAll(".weight:has(:checked)")];
  const listValues = (name) => rows.map((row) => row.querySelector(`[name=${name}]`).value.trim());
  const values = { directories: listValues("directories"), weights: listValues("weights") };
  return showGradebook(runJob("gradebook", { ...values, drop_lowest: target.elements.drop_lowest.value }));
}

handleFiles(getElement("upload"), getElement("drop-zone"), reportErrors("error", openFile));
if (getElement("gradebook")) {
  handleSubmit(getElement("gradebook"), reportErrors("gradebook-error", writeGradebook));
  reportErrors("gradebook-error", showGradebook)(resumeJob());
}

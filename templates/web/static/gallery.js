import { callTask, uploadFiles } from "./api.js";
import { getElement, handleFiles, reportErrors } from "./page.js";

async function openFile(files) {
  const [file] = await uploadFiles(files.slice(0, 1));
  location.assign(`/simulator?${new URLSearchParams({ file })}`);
}

handleFiles(getElement("upload"), getElement("drop-zone"), reportErrors("error", openFile));

// Thumbnails are requested one at a time, so that they do not occupy the browser's connections.
let lastRequest = Promise.resolve();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      const loadThumbnail = async () => (target.innerHTML = await callTask("thumbnail", target.dataset));
      lastRequest = lastRequest.then(loadThumbnail).catch(console.warn);
    }
  },
  { rootMargin: "400px" },
);
for (const element of document.querySelectorAll("[data-example]")) observer.observe(element);

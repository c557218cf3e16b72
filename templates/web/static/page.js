// What every page needs: messages, errors, tabs, state in the address, and the language switch.

export const getElement = (id) => document.getElementById(id);
export const query = new URLSearchParams(location.search);

const messages = JSON.parse(getElement("messages").textContent);

export function formatMessage(key, values = {}) {
  return messages[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/** Show the message of `error` in `element`, or hide `element` if there is no error. */
export function showError(element, error) {
  const isShown = Boolean(error) && error.name !== "AbortError";
  Object.assign(element, { hidden: !isShown, textContent: isShown ? error.message : "", dir: "auto" });
}

/** Wrap the async `handler` so that its error is shown in the element `id`. */
export function reportErrors(id, handler) {
  return async (...values) => {
    showError(getElement(id), null);
    try {
      await handler(...values);
    } catch (error) {
      showError(getElement(id), error);
      getElement(id).scrollIntoView({ block: "nearest" });
    }
  };
}

/** Call `handler` when the form is submitted, in place of a navigation. */
export function handleSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(event);
  });
}

/** Call `handler` with the files that are chosen in `input` or dropped on `dropZone`. */
export function handleFiles(input, dropZone, handler) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) handler(files);
  });
  for (const type of dropZone ? ["dragover", "dragleave", "drop"] : []) {
    dropZone.addEventListener(type, (event) => {
      event.preventDefault();
      dropZone.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) handler([...event.dataTransfer.files]);
    });
  }
}

/** Read the state from the address's fragment, which survives a reload and is never sent to the server. */
export function readState() {
  try {
    return { ...JSON.parse(decodeURIComponent(location.hash.slice(1))) };
  } catch {
    return {};
  }
}

export function formatState(state) {
  return `#${encodeURIComponent(JSON.stringify(state))}`;
}

export function writeState(state, { addsEntry = false, search = location.search } = {}) {
  const address = location.pathname + search + formatState(state);
  if (address === location.pathname + location.search + location.hash) return;
  history[addsEntry ? "pushState" : "replaceState"](null, "", address);
}

/** Return +1 for the arrow key that points along the text direction, -1 for the opposite one, and otherwise 0. */
export function getArrowOffset(event) {
  return ({ ArrowRight: 1, ArrowLeft: -1 }[event.key] ?? 0) * (document.dir === "rtl" ? -1 : 1);
}

/** Make the page's tabs work. Returns the function that selects a tab by name; it calls `onSelect`. */
export function createTabs(onSelect) {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  function selectTab(name) {
    const selectedTab = tabs.find((tab) => tab.dataset.tab === name && !tab.hidden) ?? tabs.find((tab) => !tab.hidden);
    for (const tab of tabs) {
      tab.ariaSelected = tab === selectedTab;
      tab.tabIndex = tab === selectedTab ? 0 : -1;
      getElement(`panel-${tab.dataset.tab}`).hidden = tab !== selectedTab;
    }
    onSelect(selectedTab.dataset.tab);
  }
  for (const tab of tabs) {
    tab.addEventListener("click", () => selectTab(tab.dataset.tab));
    tab.addEventListener("keydown", (event) => {
      if (!getArrowOffset(event) || event.altKey) return;
      const visibleTabs = tabs.filter((other) => !other.hidden);
      const nextTab = visibleTabs.at((visibleTabs.indexOf(tab) + getArrowOffset(event)) % visibleTabs.length);
      nextTab.focus();
      selectTab(nextTab.dataset.tab);
      event.stopPropagation();
    });
  }
  return selectTab;
}

// The server has stored both parameters in cookies.
if (query.has("token") || query.has("lang")) {
  query.delete("token");
  query.delete("lang");
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}${location.hash}`);
}

for (const button of document.querySelectorAll("[data-language]")) {
  button.addEventListener("click", () => {
    const address = new URL(location);
    address.searchParams.set("lang", button.dataset.language);
    location.replace(address);
  });
}

getElement("show-settings")?.addEventListener("click", (event) => {
  event.preventDefault(); // the fragment holds the state
  getElement("settings").querySelector("summary").focus();
  getElement("settings").scrollIntoView();
});

"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const isShown = (element) => element.getClientRects().length > 0;
const isTyping = (element) =>
  element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

function toast(textContent) {
  all(".toasts > p").find((shown) => shown.textContent === textContent)?.remove();
  document.querySelector(".toasts").append(Object.assign(document.createElement("p"), { textContent }));
}

// Actions that a button or a key can ask for, with data-action.

const actions = {
  help: () => document.querySelector("#keys").showModal(),
  search() {
    document.querySelector("#search").showModal();
    document.querySelector("#search input").select();
  },
  layout() {
    const root = document.documentElement;
    root.dataset.layout = localStorage.layout = root.dataset.layout === "unified" ? "split" : "unified";
  },
  tab(button) {
    for (const tab of all("[data-action=tab]")) {
      tab.setAttribute("aria-pressed", tab === button);
      document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== button;
    }
    button.parentNode.scrollLeft = button.offsetLeft - 80;
  },
  openTab: ({ dataset }) => document.querySelector(`[aria-controls="${dataset.tab}"]`)?.click(),

  async showLine({ dataset: { file, side, number } }) {
    document.querySelector("[aria-controls=changes]").click();
    const name = file.toLowerCase();
    const card = () => all("#changes .file").find((one) => one.dataset.path.toLowerCase() === name);
    const line = () => card()?.querySelector(`.line.${side}[data-line="${number}"]`);
    const folded = !line() && card()?.querySelector("[hx-get]");
    if (folded) await htmx.ajax("GET", folded.getAttribute("hx-get"), { target: card(), swap: "outerHTML" });
    for (const other of all(".line.shown")) other.classList.remove("shown");
    line()?.classList.add("shown");
    line()?.scrollIntoView({ block: "center" });
  },
  editLine: ({ dataset }) => putCaretOnLine(Number(dataset.number)),
  selectEvery() {
    const boxes = all("#results [name=round]");
    const checked = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = checked;
    showSelection();
  },
  selectAll(box) {
    for (const other of all("[name=round]", box.closest("section"))) other.checked = box.checked;
  },
};

function putCaretOnLine(number) {
  const editor = document.querySelector(".editor");
  if (!editor) return;
  const above = editor.value.split("\n").slice(0, number - 1).map((line) => `${line}\n`).join("");
  // Lines wrap, so only a copy that holds the text above can tell how far down this one is.
  const copy = Object.assign(document.createElement("textarea"), { className: "editor ruler", value: above });
  copy.style.width = `${editor.clientWidth + 2 * editor.clientLeft}px`;
  document.body.append(copy);
  editor.setSelectionRange(above.length, above.length);
  editor.focus();
  editor.scrollTop = copy.scrollHeight - editor.clientHeight / 3;
  copy.remove();
}

document.documentElement.dataset.layout = localStorage.layout ?? "split";

document.addEventListener("DOMContentLoaded", () => {
  for (const tab of all(".tabs > [aria-current]")) tab.parentNode.scrollLeft = tab.offsetLeft - 80;
  if (location.hash === "#evals") actions.openTab({ dataset: { tab: "evals" } });
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-action]");
  if (control) actions[control.dataset.action](control);
  for (const menu of all(".switcher[open]")) menu.open = menu.contains(event.target);
});

function showSelection() {
  const count = document.querySelector("#selected");
  if (!count) return;
  count.value = all("[name=round]:checked").length;
  for (const box of all("[data-action=selectAll]")) {
    box.checked = all("[name=round]", box.closest("section")).every((one) => one.checked);
  }
}

document.addEventListener("change", showSelection);

// The inbox's ticks outlast a look at one of its rounds.
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#results a[data-item]")) return;
  sessionStorage.ticked = all("[name=round]:checked").map((box) => box.value).join(" ");
});

window.addEventListener("pageshow", () => {
  const ticked = (sessionStorage.ticked ?? "").split(" ");
  for (const box of all("#results [name=round]")) box.checked ||= ticked.includes(box.value);
  if (!document.querySelector("#state")) delete sessionStorage.ticked;
  showSelection();
});

// When keeping rounds together, each way out of the page carries the selection as it now is.
function carryTicks() {
  const boxes = all("#decision [type=checkbox][name=round]");
  for (const way of boxes.length ? all("#decision a[data-item], form[action*='/dismiss/']") : []) {
    const name = way.matches("a") ? "href" : "action";
    const url = new URL(way.getAttribute(name), location);
    const keys = new Set(url.searchParams.get("queued")?.split(" "));
    for (const box of boxes) {
      if (box.checked) keys.add(box.value);
      else if (!box.closest(".item").querySelector(".obstacle")) keys.delete(box.value);
    }
    url.searchParams.set("queued", [...keys].join(" "));
    way.setAttribute(name, url);
  }
}

document.addEventListener("change", carryTicks);
window.addEventListener("pageshow", carryTicks);

// A refusal was about the rounds that were ticked then, and so were the red lines.
document.addEventListener("change", ({ target }) => {
  if (target.name !== "round") return;
  document.querySelector("#outcome [role=alert]")?.remove();
  for (const box of all(`[data-of="${target.value}"]`)) box.disabled = !target.checked;
});

// The browser's own bubble would cover the very words that are to be read.
document.addEventListener(
  "invalid",
  (event) => {
    const kind = ["[name=acknowledged]", ".choice > input"].find((each) => event.target.matches(each));
    if (!kind) return;
    event.preventDefault();
    document.querySelector(`${kind}:invalid`).focus();
    toast(document.querySelector("[data-unticked]").dataset.unticked);
  },
  { capture: true },
);

// By now a draft has been recalled into the editor.
window.addEventListener("load", () => {
  if (/^#L\d+$/.test(location.hash)) putCaretOnLine(Number(location.hash.slice(2)));
});

// Keys. A control names its own with data-key, so a key can do only what the page offers.

function moveThroughList(step) {
  const items = all("[data-item]");
  const row = document.activeElement.closest(".item, .ticket, .choice, tr");
  const index = items.findIndex((item) => row?.contains(item));
  items[index < 0 ? 0 : index + step]?.focus();
}

// Back returns to the row that was opened.

document.addEventListener("click", ({ target }) => {
  const opened = target.closest("a[data-item]")?.href;
  if (opened) sessionStorage.opened = opened;
});

window.addEventListener("pageshow", () => {
  if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  all("a[data-item]").find((item) => item.href === sessionStorage.opened)?.focus();
});

// So does the inbox's key, from whichever round was reached since.
window.addEventListener("pageshow", () => {
  all("#results a[data-item]").find((item) => item.pathname === sessionStorage.left)?.focus();
  delete sessionStorage.left;
});

// No key depends on those before it, so one that is lost while the page loads leaves a place open.
function chooseSide(index) {
  const places = all("fieldset:has(.choice)");
  const firstOpen = () => places.find((place) => !place.querySelector(":checked"));
  const place = places.find((each) => each.contains(document.activeElement)) ?? firstOpen() ?? places[0];
  const choice = all(".choice", place)[index];
  if (!choice) return;
  choice.querySelector("input").click();
  (choice.querySelector("textarea") ?? (firstOpen() ?? choice).querySelector("input")).focus();
}

function useControl(control) {
  if (control.dataset.key === "i") sessionStorage.left = location.pathname;
  if (control.matches(":disabled, span") && control.title) return toast(control.title);
  if (isTyping(control)) return control.focus();
  if (!control.matches("fieldset")) return control.click();
  const radios = all("[type=radio]", control);
  radios[(radios.findIndex((radio) => radio.checked) + 1) % radios.length].click();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event.target)) {
    if (event.key === "Escape") event.target.blur();
    if (event.key === "ArrowDown" && event.target.matches("main [type=search]:not([list])")) {
      event.preventDefault();
      moveThroughList(1);
    }
    return;
  }
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const control = all("[data-key]").find((one) => one.dataset.key === event.key && isShown(one));
  if (control) {
    // A held key must not decide the next round as well.
    if (!event.repeat) useControl(control);
  } else if (event.key === "j" || event.key === "k") {
    moveThroughList(event.key === "j" ? 1 : -1);
  } else if (event.key === "/" && document.querySelector("#search")) {
    actions.search();
  } else if (event.key === "c") {
    if (!event.repeat) document.querySelector("[name=acknowledged]:not(:checked)")?.click();
  } else if (event.key === "x") {
    const row = document.activeElement.closest(".item, .ticket, .choice");
    row?.querySelector("input")?.click();
    row?.querySelector("textarea")?.focus();
  } else if (/^[1-3]$/.test(event.key) && document.querySelector(".choice")) {
    if (!event.repeat) chooseSide(event.key - 1);
  } else if (event.key === "*") {
    actions.selectEvery();
  } else if (event.key === "X") {
    document.activeElement.closest("section")?.querySelector("[data-action=selectAll]")?.click();
  } else {
    return;
  }
  event.preventDefault();
});

// Ctrl+Enter sends a form from any of its fields. Where a form offers two verdicts, it only repeats
// the one that was refused for want of a reason.

// A form and a value, because the buttons are replaced when the round's cases have run.
let asked = null;

document.addEventListener(
  "submit",
  ({ target, submitter }) => {
    if (target.getAttribute("hx-target") !== "#outcome") return;
    asked = submitter?.name === "verdict" ? { form: target, verdict: submitter.value } : null;
  },
  { capture: true },
);

function senderOf(form) {
  const repeats = asked && form.id === "decision" && document.querySelector("[data-needs-reason]");
  return repeats ? asked.form.querySelector(`[name=verdict][value=${asked.verdict}]`) : form.querySelector("[data-send]");
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing || event.repeat) return;
  const button = event.target.form && senderOf(event.target.form);
  if (!button && event.target.name === "reason") event.target.blur(); // so that a or r can follow
  if (!button || !isShown(button)) return;
  event.preventDefault();
  button.click();
});

// In the search box, the arrows move through what was found, and Enter opens the first.

let wordsToOpen = null;

document.addEventListener("keydown", (event) => {
  if (event.isComposing || !event.target.closest("#search")) return;
  const stops = all("#search :is(input, a)");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === stops[0]) openFirstFound(stops[0].value);
  else if (event.key === "Escape") event.target.closest("dialog").close();
  else return;
  event.preventDefault();
});

// Someone who types fast presses Enter before the answer has come.
function openFirstFound(words) {
  const found = document.querySelector("#search[open] #found");
  const hasCome = found?.dataset.words === words;
  wordsToOpen = hasCome ? null : words;
  if (hasCome) found.querySelector("a")?.click();
}

document.addEventListener("input", () => (wordsToOpen = null));

document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  if (target.id !== "found") return;
  target.dataset.words = detail.requestConfig.parameters.q;
  if (wordsToOpen !== null) openFirstFound(wordsToOpen);
});

// The next round's button loads right under the pointer, where half of a double click would hit it.

const LEAST_MS_BETWEEN_DECISIONS = { pointer: 900, key: 250 };

document.addEventListener(
  "click",
  (event) => {
    if (!event.target.closest("[name=verdict], [name=action][value=dismiss]")) return;
    const least = LEAST_MS_BETWEEN_DECISIONS[event.detail ? "pointer" : "key"];
    const isNextPage = sessionStorage.decidedOn !== location.pathname;
    if (isNextPage && Date.now() - sessionStorage.decidedAt < least) return event.preventDefault();
    sessionStorage.decidedOn = location.pathname;
    sessionStorage.decidedAt = Date.now();
  },
  { capture: true },
);

// Typed text and choices survive a reload, in fields marked with data-remember.

const memoryOf = (field) => `draft:${field.dataset.remember}`;

function recall(root) {
  for (const field of all("[data-remember]", root)) {
    const value = localStorage.getItem(memoryOf(field));
    if (value === null) continue;
    if (field.type === "radio") field.checked = field.value === value;
    else field.value = value;
    const { changed } = field.form?.dataset ?? {};
    const earlier = localStorage.getItem(`${memoryOf(field)}:over`);
    if (changed && earlier !== null && earlier !== field.defaultValue) {
      const textContent = `${changed} ${field.defaultValue}`;
      field.after(Object.assign(document.createElement("p"), { className: "notice warning small", textContent }));
    }
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.dataset.remember) localStorage.setItem(memoryOf(target), target.value);
  if (target.dataset.remember && target.form?.dataset.changed) {
    localStorage.setItem(`${memoryOf(target)}:over`, target.defaultValue);
    if (target.value === target.defaultValue) localStorage.removeItem(memoryOf(target));
  }
  if (target.matches(".choice textarea")) target.closest(".choice").querySelector("input").click();
});

document.addEventListener("landed", () => {
  for (const field of all("[data-remember]")) localStorage.removeItem(memoryOf(field));
});

document.addEventListener("htmx:load", ({ target }) => {
  if (target.dataset.forget) localStorage.removeItem(`draft:${target.dataset.forget}`);
  recall(target);
  if (!target.matches("[data-needs-reason]")) return;
  document.querySelector("[name=reason]")?.focus();
  target.querySelector(".sends").hidden = !asked;
});

// Once the server has a draft, the browser's copy could only go out of date.
document.addEventListener("saved", () => {
  const sent = lastSent.get(document.querySelector("[data-autosave]")) ?? [];
  for (const [key, value] of sent) if (localStorage.getItem(key) === value) localStorage.removeItem(key);
});

const lastSent = new WeakMap();
document.addEventListener("htmx:beforeRequest", (event) => {
  const form = event.target.closest("[data-autosave]");
  // A late save would bring back the draft that is being submitted.
  if (event.target.id === "outlook" && form.querySelector("#outcome [role=status]")) event.preventDefault();
  if (form) lastSent.set(form, all("[data-remember]", form).map((field) => [memoryOf(field), field.value]));
});

// Lists follow the repository, but never under someone's hands.

let isOutdated = false;

function refreshIfIdle() {
  const main = document.querySelector("main[data-live]");
  if (!isOutdated || !main || main.querySelector(":focus, [type=checkbox]:checked, .outcome > *, .dragged, [data-paged]")) return;
  isOutdated = false;
  htmx.ajax("GET", location.href, { source: main, target: main, select: "main", swap: "outerHTML" });
}

document.addEventListener("repository-changed", () => {
  isOutdated = true;
  refreshIfIdle();
});
setInterval(refreshIfIdle, 1000);

// A request that fails must not look like one that did nothing.

function showOffline(isOffline) {
  document.querySelector("#offline").hidden = !isOffline;
}

document.addEventListener("htmx:sendError", () => showOffline(true));
document.addEventListener("htmx:responseError", () => showOffline(true));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status === 403 && detail.serverResponse.startsWith("<p")) {
    toast(new DOMParser().parseFromString(detail.serverResponse, "text/html").body.textContent);
    detail.isError = false;
  }
  if (!detail.isError) showOffline(false);
  if (new URL(detail.xhr.responseURL).pathname === "/sign-in/") {
    detail.shouldSwap = false;
    location.reload();
  }
});

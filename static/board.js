"use strict";

// A card moves at once. The server's answer replaces it, and says which column it really is in.
const laneOf = (element) => element.closest?.(".lane");
const cardOf = (element) => element.closest?.(".ticket");
let moves = Promise.resolve();

// These two columns open a form for one issue.
const TAKES_ONE = ["has-eval", "in-review"];

function moveWithTicked(card, lane) {
  const isTicked = (ticket) => ticket.querySelector("[type=checkbox]:checked");
  const takesAll = lane && isTicked(card) && !TAKES_ONE.includes(lane.dataset.lane);
  for (const each of takesAll ? [...document.querySelectorAll(".ticket")].filter(isTicked) : [card]) move(each, lane);
}

function place(card, stage) {
  const hadFocus = card.contains(document.activeElement);
  if (laneOf(card).dataset.lane !== stage) document.querySelector(`[data-lane="${stage}"] .tickets`).prepend(card);
  if (hadFocus) card.querySelector("[data-item]").focus();
}

function move(card, lane) {
  if (!lane || lane === laneOf(card)) return;
  const { id } = card;
  const stage = lane.dataset.lane;
  place(card, stage);
  // One after another, so that each move names the status that the last one left.
  moves = moves.then(async () => {
    const sent = document.getElementById(id);
    const form = sent.closest("form");
    const hadFocus = sent.contains(document.activeElement);
    const values = { stage, seen: sent.dataset.status, csrfmiddlewaretoken: form.csrfmiddlewaretoken.value };
    const url = `${sent.querySelector("[data-item]").href}move/?${form.dataset.query}`;
    await htmx.ajax("POST", url, { target: sent, swap: "outerHTML", values }).catch(() => {});
    const answered = document.getElementById(id);
    place(answered, answered.dataset.stage);
    if (hadFocus && document.activeElement === document.body) answered.querySelector("[data-item]").focus();
  }).catch(() => {});
}

// A card that was moved here comes again with its page.
document.addEventListener("htmx:load", ({ target }) => {
  if (target.matches(".ticket") && document.querySelectorAll(`[id="${target.id}"]`).length > 1) target.remove();
});

function markTarget(lane) {
  for (const other of document.querySelectorAll(".lane")) other.classList.toggle("target", other === lane);
}

document.addEventListener("dragstart", (event) => {
  cardOf(event.target)?.classList.add("dragged");
  if (cardOf(event.target)) event.dataTransfer.setData("text/plain", event.target.id);
});

document.addEventListener("dragover", (event) => {
  if (!document.querySelector(".dragged") || !laneOf(event.target)) return;
  event.preventDefault();
  markTarget(laneOf(event.target));
});

document.addEventListener("drop", (event) => {
  const card = document.querySelector(".dragged");
  if (!card) return;
  event.preventDefault();
  card.classList.remove("dragged");
  markTarget(null);
  moveWithTicked(card, laneOf(event.target));
});

document.addEventListener("dragend", () => {
  document.querySelector(".dragged")?.classList.remove("dragged");
  markTarget(null);
});

document.addEventListener("keydown", (event) => {
  const card = cardOf(event.target);
  if (!card || event.ctrlKey || event.metaKey || event.altKey) return;
  const lanes = [...document.querySelectorAll(".lane")];
  const index = lanes.indexOf(laneOf(card));
  const onward = { ArrowRight: lanes.slice(index + 1), ArrowLeft: lanes.slice(0, index).reverse() }[event.key];
  if (/^[1-6]$/.test(event.key)) moveWithTicked(card, lanes[event.key - 1]);
  else if (onward && event.shiftKey) moveWithTicked(card, onward[0]);
  else if (onward) onward.map((lane) => lane.querySelector("[data-item]")).find(Boolean)?.focus();
  else return;
  event.preventDefault();
}, { capture: true });

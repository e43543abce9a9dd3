// Arrow keys, a clicker's page keys or the two buttons reveal the slide in turn.
const stages = [...document.querySelectorAll("h1")].map((title) => title.dataset.stage);
let place = 0;

const go = (wanted) => {
  place = Math.max(0, Math.min(stages.length - 1, wanted));
  for (const part of document.querySelectorAll("[data-stage]")) part.hidden = part.dataset.stage !== stages[place];
  for (const part of document.querySelectorAll("[data-from]")) {
    part.hidden = !stages.slice(0, place + 1).includes(part.dataset.from);
  }
  for (const player of document.querySelectorAll("audio")) player.pause();
  document.querySelector("output").value = `${place + 1} / ${stages.length}`;
};

const moves = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -9, End: 9 };
addEventListener("keydown", (event) => {
  if (event.key === "Escape") parent.postMessage("close the deck", "*");
  if (event.key === "f") document.documentElement.requestFullscreen();
  if (!(event.key in moves)) return;
  event.preventDefault();
  go(place + moves[event.key]);
}, true);
for (const button of document.querySelectorAll("[data-move]")) button.onclick = () => go(place + +button.dataset.move);
// A player that keeps the focus would swallow the clicker's keys.
for (const player of document.querySelectorAll("audio")) player.onplay = player.onpause = () => player.blur();

go("startHidden" in document.body.dataset ? 0 : stages.length);

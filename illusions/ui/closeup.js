// The sliders and the A/B buttons of views/closeup.py. They work without the server.
{
  const hear = (closeup, which) => {
    const players = [...closeup.querySelectorAll("audio")];
    const time = players.find((player) => !player.paused)?.currentTime ?? 0;
    for (const player of players) player.pause();
    for (const button of closeup.querySelectorAll("[aria-pressed]")) button.ariaPressed = button.dataset.hear === which;
    const next = { a: players[0], b: closeup.querySelector("audio[data-on]") }[which];
    if (!next) return;
    next.currentTime = time; // The other one takes over in mid-sound.
    next.play().catch(() => {}); // It may be paused again before it has begun.
  };

  document.addEventListener("input", ({ target }) => {
    const closeup = target.closest?.(".closeup");
    if (!closeup) return;
    if (target.matches(".wiper")) return closeup.style.setProperty("--wipe", `${target.value}%`);
    for (const part of closeup.querySelectorAll("[data-frame]")) {
      part.toggleAttribute("data-on", part.dataset.frame === target.value);
    }
    if (closeup.querySelector("[data-hear=b][aria-pressed=true]")) hear(closeup, "b");
  });

  document.addEventListener("click", ({ target }) => {
    if (target.matches?.(".closeup [data-hear]")) return hear(target.closest(".closeup"), target.dataset.hear);
    // A loop must not play on behind another tab.
    if (target.closest?.("[role=tab]")) for (const closeup of document.querySelectorAll(".closeup")) hear(closeup, "");
  });
}

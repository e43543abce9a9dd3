// The presentation is a page of its own in a frame. It needs the keys, and asks to be closed.
{
  const deck = () => document.getElementById("deck");
  const close = () => deck().querySelectorAll("iframe, button").forEach((part) => part.remove());

  document.addEventListener("load", ({ target }) => target.matches?.("#deck iframe") && target.focus(), true);
  document.addEventListener("click", ({ target }) => target.matches?.("#deck button") && close());
  addEventListener("message", ({ data }) => data === "close the deck" && close());
}

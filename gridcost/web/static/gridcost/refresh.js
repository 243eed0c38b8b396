// htmx replaces #fresh on a timer. It holds still for whoever is reading it by keyboard, or selecting from it.
const pause = document.querySelector("#pause");
let isPaused = false;
let scrolled = [];

function isInUse() {
  const fresh = document.querySelector("#fresh");
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(fresh, true);
  return isPaused || document.hidden || isSelected || fresh.querySelector(":focus-visible, a:hover");
}

const scrollers = () => [...document.querySelectorAll("#fresh .scroll")];

for (const moment of ["htmx:beforeRequest", "htmx:beforeSwap"]) {
  document.addEventListener(moment, (event) => {
    if (isInUse()) event.preventDefault();
    scrolled = scrollers().map((each) => each.scrollLeft);
  });
}
document.addEventListener("htmx:afterSwap", () => scrollers().forEach((each, n) => (each.scrollLeft = scrolled[n] ?? 0)));

pause?.addEventListener("click", () => {
  isPaused = !isPaused;
  pause.textContent = isPaused ? "Resume updates" : "Pause updates";
});

// htmx leaves the page as it was when a request fails, which would look like success.
function showFailure(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error failure", role: "alert" });
  notice.textContent = text;
  document.querySelector(".heading").after(notice);
}

document.addEventListener("htmx:beforeRequest", () => document.querySelector(".failure")?.remove());
document.addEventListener("htmx:sendError", () => showFailure("The request could not be sent. Try again."));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const explained = new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("#cause");
  showFailure(explained?.textContent ?? `The request failed, with status ${xhr.status}.`);
});

// Choosing the same file again, once it has been corrected, must count as a change.
document.addEventListener("click", ({ target }) => target.type === "file" && (target.value = ""));

// Leaving an edited field would redraw the preview, and take the Import button from under the click.
document.addEventListener("mousedown", (event) => event.target.closest("#preview button") && event.preventDefault());

// A refusal may ask for a field that is folded away.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  const field = document.getElementById(target.querySelector("[data-unfold]")?.dataset.unfold);
  if (field?.closest("details:not([open])")) {
    field.closest("details").open = true;
    field.focus();
  }
});

// The menu is taller than a laptop's screen. scrollIntoView would also move where the Tab key starts.
const currentLink = document.querySelector(".menu [aria-current]");
const menuEnd = document.querySelector(".menu .account")?.getBoundingClientRect().top;
if (currentLink?.getBoundingClientRect().bottom > menuEnd) {
  currentLink.closest(".menu").scrollTop += currentLink.getBoundingClientRect().top - menuEnd / 2;
}

// The choice is kept in a cookie, so that the next page arrives in its colours. Choosing the system's own forgets it.
document.querySelector(".theme")?.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  dataset.theme = dataset.theme === opposite ? "" : opposite;
  document.cookie = `gridcost_theme=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("themechange"));
});

// Browsers give a clipboard to HTTPS and loopback alone.
for (const block of navigator.clipboard ? document.querySelectorAll("pre[data-copy]") : []) {
  const button = Object.assign(document.createElement("button"), { className: "button small copy", type: "button" });
  const text = block.textContent;
  button.textContent = "Copy";
  button.onclick = () => navigator.clipboard.writeText(text).then(() => (button.textContent = "Copied"));
  block.prepend(button);
}

document.querySelector("[data-print]")?.addEventListener("click", () => print());

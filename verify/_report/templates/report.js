const form = document.getElementById("filter");
const claims = [...document.querySelectorAll(".claim")];

function applyFilter() {
  const verdict = form.elements.verdict.value;
  const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const claim of claims) {
    // Links to other claims are left out, or a search for an id would find all that use it.
    const own = [...claim.children].filter((part) => !part.matches(".links"));
    const text = words.length ? own.map((part) => part.textContent).join(" ").toLowerCase() : "";
    const wanted = verdict === "all" || claim.dataset.verdict === verdict;
    claim.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  const shown = claims.filter((claim) => !claim.hidden).length;
  form.elements.shown.value = `${shown} of ${claims.length} shown`;
}

function reveal(hash) {
  const claim = document.getElementById(hash.slice(1));
  if (!claim?.matches(".claim")) return;
  if (claim.hidden) {
    form.reset();
    applyFilter();
  }
  claim.open = true;
  claim.scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  if (link.dataset.show) {
    form.elements.verdict.value = link.dataset.show;
    applyFilter();
  }
  reveal(link.getAttribute("href"));
});
applyFilter();
reveal(location.hash);

const form = document.getElementById("filter");
const claims = [...document.querySelectorAll(".claim")];

function applyFilter() {
  const standing = form.elements.standing.value;
  const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const claim of claims) {
    // Links to other claims are left out, or a search for an id would find all that use it.
    const own = [...claim.children].filter((part) => !part.matches(".links"));
    own.push(document.getElementById(`error-${claim.id}`));
    const text = words.length ? own.map((part) => part?.textContent).join(" ").toLowerCase() : "";
    const wanted = standing === "all" || claim.dataset.standing === standing;
    claim.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  const shown = claims.filter((claim) => !claim.hidden).length;
  form.elements.shown.value = `${shown} of ${claims.length} shown`;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches("details")) return;
  if (target.hidden) {
    form.reset();
    applyFilter();
  }
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  if (link.dataset.show) {
    form.elements.standing.value = link.dataset.show;
    applyFilter();
  }
  reveal(link.getAttribute("href"));
});
applyFilter();
reveal(location.hash);

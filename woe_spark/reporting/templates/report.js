"use strict";
const search = document.getElementById("search");
const plain = (text) => text.normalize("NFKC").trim().toLowerCase();
// Every row and section of one variable, with its name.
const searched = [...document.querySelectorAll(".by-variable tbody tr, .variable")]
  .map((part) => [part, plain(part.querySelector("td, h3").textContent)]);

function showMatches() {
  const wanted = plain(search.value);
  for (const [part, name] of searched) {
    const hidden = !name.includes(wanted);
    if (part.hidden !== hidden) part.hidden = hidden;
  }
  const rows = [...document.getElementById("summary").tBodies[0].rows];
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = wanted ? `${shown} of ${rows.length}` : "";
}

// Going to a variable that the search hides ends the search.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.hidden) return;
  search.value = "";
  showMatches();
  target.scrollIntoView();
}

search.addEventListener("input", showMatches);
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
window.addEventListener("hashchange", () => reveal(location.hash));

// Nothing can be unfolded on paper.
window.addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const part of folded) part.open = true;
  window.addEventListener("afterprint", () => {
    for (const part of folded) part.open = false;
  }, { once: true });
});

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isText = header.classList.contains("text");
  const before = header.getAttribute("aria-sort");
  const rising = before ? before === "descending" : isText;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");

  const collator = new Intl.Collator("en", { numeric: true });
  const sign = rising ? 1 : -1;
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[header.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replaceAll(",", "")) };
  });
  // Cells with no number go last either way.
  keyed.sort(isText
    ? (a, b) => sign * collator.compare(a.text, b.text)
    : (a, b) => isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number) || 0);
  body.replaceChildren(...keyed.map(({ row }) => row));
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.tabIndex = 0;
  header.addEventListener("click", () => sortBy(header));
  header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header));
}

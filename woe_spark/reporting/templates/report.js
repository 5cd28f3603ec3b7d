"use strict";
const summaryRows = [...document.querySelectorAll("#summary tbody tr")];
const searchText = new Map(summaryRows.map((row) => [row, [...row.querySelectorAll(".text")]
  .map((cell) => cell.textContent).join(" ").toLowerCase()]));
const heatRows = new Map([...document.querySelectorAll("#heat tbody tr")]
  .map((row) => [row.cells[0].textContent, row]));

document.getElementById("search").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  let shown = 0;
  for (const row of summaryRows) {
    const hidden = !searchText.get(row).includes(wanted);
    const link = row.querySelector("a");
    const section = link && document.getElementById(link.hash.slice(1));
    for (const part of [row, section, heatRows.get(row.cells[0].textContent)]) {
      if (part && part.hidden !== hidden) part.hidden = hidden;
    }
    shown += !hidden;
  }
  document.getElementById("shown").textContent = wanted ? `${shown} of ${summaryRows.length}` : "";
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

"use strict";
// Nothing from the data is written into this script. It only reads and reorders the page.

const natural = new Intl.Collator("en", { numeric: true });

// A number, text, or null for an unknown value, which goes last in either direction.
function keyOf(cell) {
  if ("number" in cell.dataset) return Number(cell.dataset.number);
  const text = cell.dataset.text ?? cell.textContent.trim();
  return text === "NA" || text === "." ? null : text;
}

function sortBy(heading, body, rows) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = rows.map((row) => [keyOf(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : natural.compare(a, b));
  });
  body.append(...keyed.map(([, row]) => row));
}

function enliven(listing) {
  const body = listing.querySelector("tbody");
  const rows = [...body.rows];
  for (const heading of listing.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(heading, body, rows));
  }

  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  const input = listing.querySelector("input");
  input.parentNode.hidden = false;
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => { row.hidden = !words.every((word) => texts[index].includes(word)); });
    listing.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });

  // Dragging over a place, to copy it, is no click.
  body.addEventListener("click", (event) => {
    if (event.target.closest("a, summary") || !getSelection().isCollapsed) return;
    event.target.closest("tr").querySelector("a")?.click();
  });
}

// Where peaks crowd, their links overlap. The nearest to the pointer comes to the front.
function raiseNearest(chart) {
  const links = [...chart.querySelectorAll("a")];
  let raised = links[0];
  chart.addEventListener("pointermove", (event) => {
    const distances = links.map((link) => {
      const box = link.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    });
    raised.classList.remove("raised");
    raised = links[distances.indexOf(Math.min(...distances))];
    raised.classList.add("raised");
  });
}

document.querySelectorAll(".listing").forEach(enliven);
document.querySelectorAll(".linked").forEach(raiseNearest);

const body = document.querySelector("tbody");
const rows = [...body.rows];
const headings = [...document.querySelectorAll("th")];
const form = document.getElementById("filter");
const search = form.querySelector("input");

function key(row, column) {
  const cell = row.cells[column];
  const text = cell.dataset.key ?? cell.textContent;
  return column === 0 || cell.classList.contains("number") ? Number(text) : text;
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  // Of times and ratios, the largest matter most.
  const before = heading.getAttribute("aria-sort") ?? (heading.classList.contains("number") ? "ascending" : "descending");
  const sign = before === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = rows.map((row) => [key(row, column), row]);
  keyed.sort(([a], [b]) => sign * ((a > b) - (a < b)));
  body.replaceChildren();
  keyed.forEach(([, row]) => body.append(row));
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = `${row.cells[0].textContent} ${key(row, 1)}`.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  form.querySelector("span").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

search.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();

document.getElementById("scatter")?.addEventListener("click", ({ target }) => {
  const row = rows[target.dataset.row];
  if (row) {
    search.value = key(row, 1);
    filter();
    row.querySelector("details")?.setAttribute("open", "");
    row.scrollIntoView({ block: "center" });
  }
});

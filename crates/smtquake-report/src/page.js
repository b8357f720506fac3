// The filters and the open bug live in the address, so that a view can be linked to.
const form = document.querySelector("form");
const fields = [...form.querySelectorAll("[name]")];
const bugs = [...document.querySelectorAll("main details")];
const notice = document.querySelector(".notice");
let current = null;

// A word has to start one of the bug's words, or a part of one: "replace" finds str.replace_all.
function hasWord(bug, word) {
  return [..." .:_-"].some(before => (" " + bug.dataset.words).includes(before + word));
}

function filter() {
  const {text, ...chosen} = Object.fromEntries(fields.map(field => [field.name, field.value]));
  const words = text.toLowerCase().split(/[\s()]+/).filter(Boolean);
  for (const bug of bugs) {
    const has = ([name, value]) => !value || bug.dataset[name].split("\t").includes(value);
    bug.hidden = !Object.entries(chosen).every(has) || !words.every(word => hasWord(bug, word));
  }
  for (const group of document.querySelectorAll(".feature")) group.hidden = !group.querySelector("details:not([hidden])");
  const shown = bugs.filter(bug => !bug.hidden).length;
  form.querySelector("output").textContent = `${shown} of ${bugs.length}`;
  form.querySelector("button").disabled = fields.every(field => !field.value);
  document.querySelector(".none").hidden = shown > 0;
}

function writeAddress() {
  const parts = fields.filter(field => field.value).map(field => [field.name, field.value]);
  if (current?.open && !current.hidden) parts.push(["bug", current.id]);
  history.replaceState(null, "", "#" + new URLSearchParams(parts));
}

function clearFilters() {
  for (const field of fields) field.value = "";
  filter();
}

function followAddress() {
  const hash = location.hash.slice(1), wanted = new URLSearchParams(hash);
  const id = wanted.get("bug") ?? (hash.includes("=") ? "" : hash);
  for (const field of fields) field.value = wanted.get(field.name) ?? "";
  filter();
  current = bugs.find(bug => bug.id === id) ?? bugs.find(bug => id && bug.dataset.aliases.split(" ").includes(id));
  for (const bug of bugs) bug.open = bug === current;
  notice.hidden = !id || current?.id === id;
  notice.textContent = current ? `Bug ${id} is now part of bug ${current.id}.` : `This report has no bug ${id}.`;
  if (current?.hidden) clearFilters();
  (current ?? form).before(notice);
  if (id) (notice.hidden ? current : notice).scrollIntoView();
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy), label = button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served without TLS has no clipboard.
    source.hidden = false;
    getSelection().selectAllChildren(source);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => button.textContent = label, 2000);
}

for (const bug of bugs) {
  bug.addEventListener("toggle", () => {
    if (!bug.open && bug !== current) return;
    if (bug !== current) notice.hidden = true;
    current = bug.open ? bug : bugs.find(other => other.open);
    writeAddress();
  });
}
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button));
form.addEventListener("input", () => { filter(); writeAddress(); });
form.querySelector("button").addEventListener("click", () => { clearFilters(); writeAddress(); form.elements.text.focus(); });
form.addEventListener("submit", event => event.preventDefault());
addEventListener("hashchange", followAddress);
followAddress();
